package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
)

const s3Scheme = "s3://"

// s3Clients holds a client for each setting of the AWS variables.
var s3Clients sync.Map

// s3Client takes its endpoint, region and keys from the usual variables and files.
// Without keys it is anonymous: it asks no metadata service for them.
func s3Client(ctx context.Context) (*s3.Client, error) {
	settings := strings.Join(slices.DeleteFunc(os.Environ(), func(v string) bool { return !strings.HasPrefix(v, "AWS_") }), "\x00")
	if client, ok := s3Clients.Load(settings); ok {
		return client.(*s3.Client), nil
	}
	loaded, err := config.LoadDefaultConfig(ctx, config.WithDefaultRegion("us-east-1"), config.WithLogger(logging.Nop{}),
		config.WithEC2IMDSClientEnableState(imds.ClientDisabled), config.WithDefaultsMode(aws.DefaultsModeStandard),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) { t.ResponseHeaderTimeout = stallTime })))
	if err != nil {
		return nil, fmt.Errorf("the AWS settings: %w", err)
	}
	if aws.IsCredentialsProvider(loaded.Credentials, (*ec2rolecreds.Provider)(nil)) || aws.IsCredentialsProvider(loaded.Credentials, (*endpointcreds.Provider)(nil)) {
		loaded.Credentials = aws.AnonymousCredentials{}
	}
	client := s3.NewFromConfig(loaded, func(o *s3.Options) {
		// Other servers than Amazon's seldom have a host name for each bucket, or its newer checksums.
		o.UsePathStyle = o.BaseEndpoint != nil
		o.RequestChecksumCalculation, o.ResponseChecksumValidation = aws.RequestChecksumCalculationWhenRequired, aws.ResponseChecksumValidationWhenRequired
	})
	s3Clients.Store(settings, client)
	return client, nil
}

// An s3Object is a place in a bucket.
type s3Object struct {
	client      *s3.Client
	bucket, key string
}

func parseS3(ctx context.Context, address string) (o s3Object, err error) {
	rest, isS3 := strings.CutPrefix(address, s3Scheme)
	o.bucket, o.key, _ = strings.Cut(rest, "/")
	if !isS3 || o.bucket == "" || strings.ContainsAny(o.bucket, "@:") {
		return o, errors.New("write s3://BUCKET/KEY, with any keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and the server in AWS_ENDPOINT_URL")
	}
	o.client, err = s3Client(ctx)
	return o, err
}

// s3URL returns a signed URL for an object, so that it is downloaded like any other file.
func s3URL(ctx context.Context, address string) (string, error) {
	o, err := parseS3(ctx, address)
	if err != nil {
		return "", err
	}
	// The library cannot leave a URL unsigned, so without keys the signature is cut off.
	keys := o.client.Options().Credentials
	anonymous := keys == nil || aws.IsCredentialsProvider(keys, aws.AnonymousCredentials{})
	if anonymous {
		keys = credentials.NewStaticCredentialsProvider("none", "none", "")
	}
	signed, err := s3.NewPresignClient(o.client, s3.WithPresignClientFromClientOptions(func(o *s3.Options) { o.Credentials = keys })).
		PresignGetObject(ctx, &s3.GetObjectInput{Bucket: &o.bucket, Key: &o.key})
	if err != nil {
		return "", err
	}
	if unsigned, _, _ := strings.Cut(signed.URL, "?"); anonymous {
		return unsigned, nil
	}
	return signed.URL, nil
}

// listS3 returns the paths of the objects under an address.
func listS3(ctx context.Context, address string) (paths []string, err error) {
	o, err := parseS3(ctx, address)
	if err != nil {
		return nil, err
	}
	prefix := strings.TrimPrefix(strings.TrimSuffix(o.key, "/")+"/", "/")
	for pages := s3.NewListObjectsV2Paginator(o.client, &s3.ListObjectsV2Input{Bucket: &o.bucket, Prefix: &prefix}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, s3Error(err)
		}
		for _, object := range page.Contents {
			if key := aws.ToString(object.Key); !strings.HasSuffix(key, "/") {
				paths = append(paths, strings.TrimPrefix(key, prefix))
			}
		}
	}
	return paths, nil
}

// s3Error words a server's refusal by its status and code. Its own message may quote a key.
func s3Error(err error) error {
	answer, answered := errors.AsType[*awshttp.ResponseError](err)
	if !answered || answer.HTTPStatusCode() < 300 {
		return err
	}
	err = checkStatus(answer.Response.Response, s3Scheme)
	if cause, ok := errors.AsType[smithy.APIError](answer); ok {
		err = fmt.Errorf("%w (%.40s)", err, cause.ErrorCode())
	}
	return err
}

// sumKey is the metadata under which Upload notes an object's SHA-256.
const sumKey = "sha256"

// UploadedSum returns the SHA-256 that Upload noted for an object, or "" if there
// is no such object, or "unknown" for one that another program wrote.
func UploadedSum(ctx context.Context, address string) (string, error) {
	o, err := parseS3(ctx, address)
	if err != nil {
		return "", err
	}
	head, err := o.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &o.bucket, Key: &o.key})
	if err = s3Error(err); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return cmp.Or(head.Metadata[sumKey], "unknown"), nil
}

// Upload writes an object, which the server checks against its MD5, given in base 64.
func Upload(ctx context.Context, address string, content io.ReadSeeker, sha256, md5 string) error {
	o, err := parseS3(ctx, address)
	if err == nil {
		_, err = o.client.PutObject(ctx, &s3.PutObjectInput{Bucket: &o.bucket, Key: &o.key, Body: content, ContentMD5: &md5, Metadata: map[string]string{sumKey: sha256}})
	}
	return s3Error(err)
}

// Delete removes an object.
func Delete(ctx context.Context, address string) error {
	o, err := parseS3(ctx, address)
	if err == nil {
		_, err = o.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &o.bucket, Key: &o.key})
	}
	return s3Error(err)
}
