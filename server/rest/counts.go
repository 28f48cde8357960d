package rest

import (
	"cmp"
	"fmt"
	"net/http"

	"tidegate.dev/tidegate/server/service"
)

// checkCounts refuses a plan or a group for its length, before any of its items is judged.
func checkCounts(body map[string]any) *Problem {
	if members, _ := body["members"].([]any); len(members) > service.MaxMembers {
		return tooMany("members", len(members), service.MaxMembers)
	}
	policyPlan, _ := body["plan"].(map[string]any)
	return cmp.Or(checkPlanCounts("", body), checkPlanCounts("plan.", policyPlan))
}

func checkPlanCounts(prefix string, plan map[string]any) *Problem {
	batches, _ := plan["batches"].([]any)
	if len(batches) > service.MaxBatches {
		return tooMany(prefix+"batches", len(batches), service.MaxBatches)
	}
	for i, batch := range batches {
		fields, _ := batch.(map[string]any)
		if checks, _ := fields["checks"].([]any); len(checks) > service.MaxChecks {
			return tooMany(fmt.Sprintf("%sbatches[%d].checks", prefix, i), len(checks), service.MaxChecks)
		}
		if members, _ := fields["members"].(map[string]any); len(members) > service.MaxMembers {
			return tooMany(fmt.Sprintf("%sbatches[%d].members", prefix, i), len(members), service.MaxMembers)
		}
		matches, _ := fields["match"].([]any)
		if problem := checkMatchCounts(fmt.Sprintf("%sbatches[%d].match", prefix, i), matches); problem != nil {
			return problem
		}
	}
	return nil
}

func checkMatchCounts(path string, matches []any) *Problem {
	if len(matches) > service.MaxMatches {
		return tooMany(path, len(matches), service.MaxMatches)
	}
	for i, match := range matches {
		fields, _ := match.(map[string]any)
		if headers, _ := fields["headers"].([]any); len(headers) > service.MaxHeaders {
			return tooMany(fmt.Sprintf("%s[%d].headers", path, i), len(headers), service.MaxHeaders)
		}
	}
	return nil
}

func tooMany(path string, count, limit int) *Problem {
	message := fmt.Sprintf("Too many: %d: must have at most %d items", count, limit)
	return fieldsProblem(http.StatusUnprocessableEntity, service.FieldError{Path: path, Message: message})
}
