package rest

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"tidegate.dev/tidegate/server/service"
)

// The parameters that routes share. huma reads only exported fields, so embedded types are exported too.
type (
	// InNamespace names a namespace.
	InNamespace struct {
		Namespace string `path:"namespace" doc:"The namespace."`
	}
	// Named names an object.
	Named struct {
		InNamespace
		Name string `path:"name" doc:"The object's name."`
	}
	// Paged selects a page.
	Paged struct {
		Limit int    `query:"limit" default:"100" minimum:"1" maximum:"500" doc:"The most items to return."`
		After string `query:"after" doc:"The next of the page before."`
	}
	// Writing is part of every write.
	Writing struct {
		DryRun  bool   `query:"dryRun" doc:"Check the request and show its result, but store nothing."`
		IfMatch string `header:"If-Match" doc:"An ETag. The write is a conflict if the object has changed since. A PUT with 0 may only create."`
	}

	namespacePage struct {
		InNamespace
		Paged
	}
	objectPage struct {
		Named
		Paged
	}
	deleteRequest struct {
		Named
		Writing
	}
)

// Resolve is called by huma. It refuses an empty dryRun, which huma would take for false, and an empty If-Match.
func (w *Writing) Resolve(ctx huma.Context) []error {
	address := ctx.URL()
	if values, sent := address.Query()["dryRun"]; sent && (len(values) > 1 || values[0] == "") {
		return []error{
			&huma.ErrorDetail{Location: "query.dryRun", Message: "give it once, as dryRun=true or dryRun=false"},
		}
	}
	// A script's variable that is not set must not make the write unconditional.
	if r, _ := humachi.Unwrap(ctx); r.Header["If-Match"] != nil && w.IfMatch == "" {
		return []error{
			&huma.ErrorDetail{Location: "header.If-Match", Message: "it is empty; send an ETag, or leave it out"},
		}
	}
	return nil
}

func (n *Named) ref() service.Ref { return service.Ref{Namespace: n.Namespace, Name: n.Name} }

// write returns the service's options. It accepts an ETag that a proxy has made weak, or that a shell has stripped
// of its quotes.
func (w *Writing) write() service.Write {
	write := service.Write{DryRun: w.DryRun}
	if w.IfMatch != "" {
		for tag := range strings.SplitSeq(w.IfMatch, ",") {
			tag = strings.TrimPrefix(strings.TrimSpace(tag), "W/")
			write.Versions = append(write.Versions, strings.Trim(tag, `"`))
		}
	}
	return write
}

// checkQuery refuses a query of which huma would silently drop a part. That part may be dryRun.
func checkQuery(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if problem := queryProblem(r.URL.RawQuery); problem != nil {
			problem.Write(w)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func queryProblem(query string) *Problem {
	parameters, err := url.ParseQuery(query)
	if err != nil {
		const advice = "; join parameters with &, and write % as %25"
		return NewProblem(http.StatusBadRequest, "the query does not parse: "+err.Error()+advice)
	}
	for name, values := range parameters {
		if len(slices.Compact(values)) > 1 {
			const message = "the query has two values for it; give one"
			return fieldsProblem(
				http.StatusBadRequest,
				service.FieldError{Path: fmt.Sprintf("%.63s", name), Message: message},
			)
		}
	}
	return nil
}
