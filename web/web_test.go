package web

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/go-chi/chi/v5"
)

func TestABinaryWithoutPagesSaysHowToGetThem(t *testing.T) {
	router, reply := chi.NewRouter(), httptest.NewRecorder()
	mount(router, fstest.MapFS{}, nil)
	if router.ServeHTTP(
		reply,
		httptest.NewRequest(http.MethodGet, "/", nil),
	); reply.Code != http.StatusOK ||
		!strings.Contains(reply.Body.String(), "make build") {
		t.Errorf("got %d %s", reply.Code, reply.Body)
	}
}
