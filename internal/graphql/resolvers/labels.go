package resolvers

import (
	"context"
	"maps"
	"slices"

	"tidegate.dev/tidegate/graph/model"
	"tidegate.dev/tidegate/internal/graphql/generated"
	"tidegate.dev/tidegate/server/service"
)

// Inputs resolves the fields of input objects that are lists in GraphQL and maps in the service.
type Inputs struct{}

type (
	createInputFields struct{}
	planInputFields   struct{}
)

// CreateRolloutInput is part of generated.ResolverRoot.
func (Inputs) CreateRolloutInput() generated.CreateRolloutInputResolver { return createInputFields{} }

// PlanInput is part of generated.ResolverRoot.
func (Inputs) PlanInput() generated.PlanInputResolver { return planInputFields{} }

func (createInputFields) Labels(_ context.Context, input *model.CreateRolloutInput, list []model.Label) (err error) {
	input.Labels, err = labelMap(list)
	return err
}

func (planInputFields) Labels(_ context.Context, input *service.PlanInput, list []model.Label) (err error) {
	input.Labels, err = labelMap(list)
	return err
}

// labelMap returns nil only for nil, since an empty list removes a cluster's labels and an absent one keeps them.
func labelMap(list []model.Label) (map[string]string, error) {
	if list == nil {
		return nil, nil
	}
	labels := make(map[string]string, len(list))
	for _, label := range list {
		if _, repeated := labels[label.Key]; repeated {
			return nil, service.InvalidFields(service.FieldError{Path: "labels", Message: "give each key once"})
		}
		labels[label.Key] = label.Value
	}
	return labels, nil
}

// LabelList returns labels in order of key.
func LabelList(labels map[string]string) []model.Label {
	list := make([]model.Label, 0, len(labels))
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		list = append(list, model.Label{Key: key, Value: labels[key]})
	}
	return list
}
