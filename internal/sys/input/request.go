package input

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/chessmill/chessmill/internal/sys/version"
)

var errRedirects = errors.New("the server redirects over and over")

var client = &http.Client{
	Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, Protocols: http1(), IdleConnTimeout: time.Minute, MaxIdleConnsPerHost: 64,
		DisableCompression: true, // offsets and checksums refer to the bytes as they are sent
	},
	CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		next.Header.Del("Referer") // it would give away the query, which may be a credential
		if first := earlier[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
			next.Header.Del("Authorization")
		}
		if len(earlier) > 10 {
			return errRedirects
		}
		return nil
	},
}

// http1 leaves out HTTP/2, which would send every retry down the same silent connection.
func http1() *http.Protocols {
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	return &protocols
}

var userAgent = fmt.Sprintf("chessmill/%s (+https://%s)", version.Name(), version.Home)

// connect sets d.body to an answer that holds the bytes at d.offset.
func (d *download) connect() error {
	response, err := d.get(d.learning || d.offset > 0 || d.end >= 0)
	if err == nil && d.learning && response.StatusCode == http.StatusRequestedRangeNotSatisfiable {
		response.Body.Close() // an empty file has no range
		response, err = d.get(false)
	}
	if err != nil {
		return d.explain(err)
	}
	d.body, d.header = response.Body, response.Header
	known := d.source.Remote
	if known.target != nil && strings.HasPrefix(d.source.Path, hubScheme) && known.target.note(response) {
		return transientError{error: errors.New("the address to which the Hub led has expired")}
	}
	if err := checkStatus(response, d.source.Path); err != nil {
		return err
	}
	now, start, err := describe(response)
	if err != nil {
		return err
	}
	if d.learning {
		now.private, now.target, d.learning = known.private, known.target, false
		*known = now
	}
	if !known.matches(&now, response.Header) {
		return errChanged
	}
	if start > d.offset {
		return fmt.Errorf("the server was asked for byte %d and began at %d", d.offset, start)
	}
	d.skip = d.offset - start // a server without ranges begins again
	return nil
}

func (d *download) get(ranged bool) (*http.Response, error) {
	request, err := d.source.newRequest(d.request)
	if err != nil {
		return nil, settingsError{err}
	}
	request.Header.Set("User-Agent", userAgent)
	request.Header.Set("Accept-Encoding", "identity")
	if ranged {
		last := ""
		if d.end >= 0 {
			last = strconv.FormatInt(d.end-1, 10)
		}
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-%s", d.offset, last))
		if known := d.source.Remote.Version; known != "" {
			request.Header.Set("If-Range", known)
		}
	}
	return client.Do(request)
}

// A settingsError is why a request could not even be made.
type settingsError struct{ error }

// explain takes the URLs out of a request's error, and says whether to try again.
func (d *download) explain(err error) error {
	if outer, ok := errors.AsType[*url.Error](err); ok {
		err = outer.Err
	}
	_, unmade := errors.AsType[settingsError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	op, isOp := errors.AsType[*net.OpError](err)
	switch {
	case strings.Contains(err.Error(), "Location"): // net/http quotes the header
		return errors.New("the server redirects to an address that is not valid")
	case unmade, untrusted, errors.Is(err, errRedirects), errors.Is(err, http.ErrSchemeMismatch):
		return err
	case d.learning && isOp && (op.Op == "dial" || op.Op == "proxyconnect"):
		return fmt.Errorf("%w; check the address, and HTTPS_PROXY or HTTP_PROXY if you need a proxy", err)
	}
	return d.broken(err)
}

type notFoundError struct{ error }

func (notFoundError) Is(target error) bool { return target == fs.ErrNotExist }

// checkStatus returns the error, if any, that a server's status for an address stands for.
func checkStatus(r *http.Response, address string) error {
	err := fmt.Errorf("the server answers %d %s", r.StatusCode, http.StatusText(r.StatusCode))
	if region := r.Header.Get("X-Amz-Bucket-Region"); region != "" && (r.StatusCode == http.StatusMovedPermanently || r.StatusCode == http.StatusBadRequest) {
		return fmt.Errorf("%w; the bucket is in the region %.30q, so set AWS_REGION to that", err, region)
	}
	switch r.StatusCode {
	case http.StatusOK, http.StatusPartialContent:
		return nil
	case http.StatusNotFound, http.StatusGone:
		return notFoundError{fmt.Errorf("%w; check the address", err)}
	case http.StatusUnauthorized, http.StatusForbidden:
		switch {
		case strings.HasPrefix(address, s3Scheme):
			return fmt.Errorf("%w; check the address, and the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or in AWS_PROFILE", err)
		case strings.HasPrefix(address, hubScheme):
			return fmt.Errorf("%w; check the name, and HF_TOKEN if the dataset is private or gated", err)
		}
		return fmt.Errorf("%w; check the password or token, which may have expired", err)
	case http.StatusPreconditionFailed, http.StatusRequestedRangeNotSatisfiable:
		return errChanged
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return transientError{err, askedWait(r)}
	}
	return err
}

// describe returns what an answer says of the file, and where in it the body starts.
func describe(r *http.Response) (file Remote, start int64, err error) {
	file = Remote{Length: r.ContentLength, Ranges: r.StatusCode == http.StatusPartialContent}
	if file.Ranges {
		var last int64
		var length string
		if _, err := fmt.Sscanf(r.Header.Get("Content-Range"), "bytes %d-%d/%s", &start, &last, &length); err != nil || start < 0 {
			return file, 0, errors.New("the server sends a part of the file without saying which")
		}
		if file.Length, err = strconv.ParseInt(length, 10, 64); err != nil {
			file.Length = -1
		}
	}
	file.Encoding = strings.TrimPrefix(strings.ToLower(r.Header.Get("Content-Encoding")), "x-")
	switch file.Encoding {
	case "br", "deflate", "compress": // unlike gzip and zstd, these are not told by their first bytes
		return file, 0, fmt.Errorf("the server insists on the Content-Encoding %s, which chessmill cannot read; download the file", file.Encoding)
	}
	// A page that is made on demand is often dated the moment it is sent.
	if modified := r.Header.Get("Last-Modified"); file.Ranges || modified != r.Header.Get("Date") {
		file.Version = modified
	}
	if tag := r.Header.Get("ETag"); tag != "" && !strings.HasPrefix(tag, "W/") {
		file.Version = tag
	}
	return file, start, nil
}

// matches reports whether a later response is for the same file. A response to
// If-Range may leave out the version, since the server has compared it.
func (r *Remote) matches(now *Remote, header http.Header) bool {
	sameVersion := r.Version == "" || r.Version == header.Get("ETag") || r.Version == header.Get("Last-Modified") || now.Ranges && now.Version == ""
	return sameVersion && r.Encoding == now.Encoding && (r.Length == now.Length || min(r.Length, now.Length) < 0)
}
