package testenv

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// The keys that S3 sets. Without them, only the bucket "open" can be read.
const (
	S3Key    = "KEYOFTHETESTS"
	S3Secret = "SECRETOFTHETESTS"
)

// NoAWS keeps a test from the user's AWS settings, and from any metadata service.
func NoAWS(t testing.TB) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
}

// S3 starts SeaweedFS on loopback with the buckets "private" and "open", points the
// AWS variables at it, and returns its address.
func S3(t testing.TB) string {
	t.Helper()
	weed, dir := Program(t, "weed"), t.TempDir()
	identities := fmt.Sprintf(`{"identities": [{"name": "anonymous", "actions": ["Read:open", "List:open"]},
		{"name": "tests", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Admin", "Read", "Write", "List"]}]}`, S3Key, S3Secret)
	if err := os.WriteFile(filepath.Join(dir, "s3.json"), []byte(identities), 0o600); err != nil {
		t.Fatal(err)
	}
	server := exec.CommandContext(t.Context(), weed, "server", "-dir=.", "-ip=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=256", "-volume.max=40", "-s3", "-s3.config=s3.json", "-s3.port.iceberg=0",
		"-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock")
	addresses := map[string]string{}
	var listeners []net.Listener
	for _, part := range []string{"master", "volume", "filer", "s3"} {
		for _, flag := range []string{part + ".port", part + ".port.grpc"} {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			}
			listeners, addresses[flag] = append(listeners, listener), "http://"+listener.Addr().String()
			server.Args = append(server.Args, fmt.Sprintf("-%s=%d", flag, listener.Addr().(*net.TCPAddr).Port))
		}
	}
	for _, listener := range listeners {
		listener.Close()
	}
	server.Dir = dir
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })

	// The filer makes a bucket of each folder under /buckets.
	await(t, http.MethodPost, addresses["filer.port"]+"/buckets/private/")
	await(t, http.MethodPost, addresses["filer.port"]+"/buckets/open/")
	await(t, http.MethodGet, addresses["s3.port"]+"/open")
	NoAWS(t)
	t.Setenv("AWS_ENDPOINT_URL", addresses["s3.port"])
	t.Setenv("AWS_ACCESS_KEY_ID", S3Key)
	t.Setenv("AWS_SECRET_ACCESS_KEY", S3Secret)
	return addresses["s3.port"]
}

// await repeats a request until a server that is starting grants it.
func await(t testing.TB, method, url string) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
		if err != nil {
			t.Fatal(err)
		}
		if response, err := http.DefaultClient.Do(request); err == nil {
			if response.Body.Close(); response.StatusCode < 300 {
				return
			}
		}
	}
	t.Fatalf("SeaweedFS never granted %s %s", method, url)
}
