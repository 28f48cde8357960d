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
	router := chi.NewRouter()
	mount(router, fstest.MapFS{}, nil)
	reply := httptest.NewRecorder()
	router.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/", nil))
	if reply.Code != http.StatusOK || !strings.Contains(reply.Body.String(), "make build") {
		t.Errorf("got %d %s", reply.Code, reply.Body)
	}
}
