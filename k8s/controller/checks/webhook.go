package checks

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/internal/signed"
	"tidegate.dev/tidegate/k8s/plan/check"
)

// explanationBytes is how much of a reply is read. It only explains the status.
const explanationBytes = 4 << 10

// webhook sends HTTP checks.
type webhook struct {
	client *http.Client
	key    signed.Key
}

func newWebhook(secret []byte) (*webhook, error) {
	key, err := signed.ParseKey(secret)
	if err != nil {
		return nil, fmt.Errorf("--check-secret-file: %w", err)
	}
	return &webhook{client: newClient(nil, nil), key: key}, nil
}

// description is all that leaves the cluster. A patch and the templates stay out: they may hold env values.
type description struct {
	Check                string            `json:"check"`
	Namespace            string            `json:"namespace"`
	Name                 string            `json:"name"`
	UID                  types.UID         `json:"uid"`
	Target               v1alpha1.Target   `json:"target"`
	Images               map[string]string `json:"images,omitempty"`
	Batch                int32             `json:"batch"`
	Replicas             int32             `json:"replicas"`
	TargetReplicas       int32             `json:"targetReplicas"`
	UpdatedReplicas      int32             `json:"updatedReplicas"`
	UpdatedReadyReplicas int32             `json:"updatedReadyReplicas"`
	// Group is set for a check of a group, and Members too unless the run is about one of them.
	Group   string              `json:"group,omitempty"`
	Members []memberDescription `json:"members,omitempty"`
}

type memberDescription struct {
	Name   string            `json:"name"`
	Target v1alpha1.Target   `json:"target"`
	Images map[string]string `json:"images,omitempty"`
}

func describe(rollout *v1alpha1.Rollout) description {
	_, record := currentBake(rollout)
	status := &rollout.Status
	return description{
		Namespace:            rollout.Namespace,
		Name:                 rollout.Name,
		UID:                  rollout.UID,
		Target:               rollout.Spec.Target,
		Images:               rollout.Spec.Images,
		Batch:                status.CurrentBatch,
		Replicas:             status.Replicas,
		TargetReplicas:       record.TargetReplicas,
		UpdatedReplicas:      status.UpdatedReplicas,
		UpdatedReadyReplicas: status.UpdatedReadyReplicas,
	}
}

func (w *webhook) post(ctx context.Context, url string, data description) (check.Result, error) {
	if w.key == nil {
		return check.Result{}, errors.New("this server cannot sign HTTP checks; " +
			"its operator gives it a key with --check-secret-file")
	}
	// Each run has an ID of its own, or a receiver that drops repeats would answer only the first.
	id := "msg_" + rand.Text()
	event := signed.Event{Type: "rollout.check", Timestamp: time.Now().UTC().Truncate(time.Second), Data: data}
	response, err := w.key.Post(ctx, w.client, url, id, event)
	if err != nil {
		return check.Result{}, err
	}
	defer func() { _ = response.Body.Close() }()
	explanation, err := io.ReadAll(io.LimitReader(response.Body, explanationBytes))
	if err != nil {
		return check.Result{}, fmt.Errorf("reading the reply: %w", err)
	}
	return check.JudgeReply(response.StatusCode, explanation), nil
}
