package bench

import (
	"net/http"
	"net/http/httptest"
	"runtime"
	"testing"
	"time"

	"github.com/chessmill/chessmill/encode"
)

// BenchmarkTrainRemote trains from a web server on this machine that delays each request by 30 ms.
func BenchmarkTrainRemote(b *testing.B) {
	local := trainConfig(b, encode.Spec12x8x8)
	local.Epochs = 2
	files := http.FileServer(http.Dir(local.Datasets[0]))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(30 * time.Millisecond)
		files.ServeHTTP(w, r)
	}))
	defer server.Close()
	remote, cores := local, runtime.GOMAXPROCS(0)
	remote.Datasets = []string{server.URL}
	for b.Loop() {
		rates := bestRates(
			func() float64 { return trainRate(b, local, "fp32", cores) },
			func() float64 { return trainRate(b, remote, "fp32", cores) })
		b.ReportMetric(rates[1]/rates[0], "x-local")
	}
}
