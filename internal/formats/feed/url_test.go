package feed_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/pgn"
)

func TestMaxGamesEndsADownload(t *testing.T) {
	// The server sends more than a chunk, and then keeps the reader waiting.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, strings.Repeat("[Result \"1-0\"]\n\n1. e4 e5 1-0\n\n", 12_000))
		<-r.Context().Done()
	}))
	defer server.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	sources, err := feed.List(ctx, []string{server.URL}, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	limit, _ := filter.New(filter.Options{MaxGames: 10}, 1)
	summary, err := feed.Games(ctx, feed.Whole(sources), feed.Options{Threads: 4, Filter: limit}, func(int, *pgn.Game) error { return nil })
	if err != nil || summary.Kept != 10 || ctx.Err() != nil {
		t.Errorf("got %+v, %v and %v", summary, err, ctx.Err())
	}
}
