package store

// Traffic names the Gateway API route whose requests a rollout shifts.
type Traffic struct {
	HTTPRoute    string `json:"httpRoute,omitempty" doc:"The HTTPRoute's name. It is absent for a GRPCRoute."`
	GRPCRoute    string `json:"grpcRoute,omitempty" doc:"The GRPCRoute's name. It is absent for an HTTPRoute."`
	Service      string `json:"service" doc:"The backend in the route's rules that selects the target's pods."`
	DrainSeconds int32  `json:"drainSeconds" doc:"The wait after the gateway has confirmed a change of the route."`
}

// RequestMatch picks the requests that have all of its headers.
type RequestMatch struct {
	Headers []HeaderMatch `json:"headers" nullable:"false" doc:"The headers that a request must have: 1 to 4."`
}

// HeaderMatch is a header that a request must have.
type HeaderMatch struct {
	Name  string          `json:"name" doc:"The header's name."`
	Value string          `json:"value" doc:"Its value. Every viewer of the namespace sees it."`
	Type  HeaderMatchType `json:"type,omitempty" enum:"Exact,RegularExpression" doc:"How the value is compared. If absent, it is Exact."`
}

// HeaderMatchType is a way to compare a header's value.
type HeaderMatchType string

// The ways to compare a header's value.
const (
	HeaderMatchExact             HeaderMatchType = "Exact"
	HeaderMatchRegularExpression HeaderMatchType = "RegularExpression"
)
