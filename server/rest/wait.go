package rest

import (
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

type getRolloutRequest struct {
	Named
	WaitFor []store.Phase `query:"waitFor" enum:"Pending,Rolling,Paused,Succeeded,RollingBack,RolledBack,Failed" doc:"Answer once it is in one of these phases, or has ended. When the timeout passes first, the answer shows it as it stands."`
	Timeout string        `query:"timeout" default:"60s" doc:"How long to wait, such as 90s or 10m; at most 1h."`

	wait time.Duration
}

// Resolve is called by huma. It parses the timeout of a wait, and extends the write deadline to outlast it.
func (r *getRolloutRequest) Resolve(ctx huma.Context) []error {
	address := ctx.URL()
	switch values := address.Query()["waitFor"]; {
	case values == nil:
		return nil
	case len(values) > 1 || values[0] == "":
		return []error{
			&huma.ErrorDetail{Location: "query.waitFor", Message: "give it once, such as waitFor=Paused,Succeeded"},
		}
	}
	if _, err := strconv.Atoi(r.Timeout); err == nil {
		r.Timeout += "s"
	}
	wait, err := time.ParseDuration(r.Timeout)
	if err != nil {
		return []error{&huma.ErrorDetail{Location: "query.timeout", Message: "must be a duration, such as 90s or 10m"}}
	}
	r.wait = wait
	_, w := humachi.Unwrap(ctx)
	deadline := time.Now().Add(min(wait, service.MaxWait) + 2*service.Timeout)
	_ = http.NewResponseController(w).SetWriteDeadline(deadline)
	return nil
}
