package rig

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"os"
	"strings"
	"time"
)

// AuditEntry is one request to kube-apiserver. Resource is empty for one such as discovery.
type AuditEntry struct {
	User, Verb, Resource, Subresource, Namespace, Name string
	Code                                               int
	// At is when the request arrived.
	At time.Time
	// Unauthorized is true if RBAC refused it.
	Unauthorized bool
}

// Writes reports whether the request was meant to change something.
func (e AuditEntry) Writes() bool { return e.Verb != "get" && e.Verb != "list" && e.Verb != "watch" }

// accounts is how the user names of the chart's service accounts begin.
const accounts = "system:serviceaccount:" + System + ":tidegate-"

// MissingRights returns an error if RBAC has refused a request of the chart's accounts. It reads the audit log,
// since a server may have ignored the refusal, and so no test would show it.
func (r *Rig) MissingRights() error {
	for _, entry := range r.Requests("tidegate") {
		if entry.Unauthorized {
			return fmt.Errorf("the chart's roles lack a right: %+v", entry)
		}
	}
	return nil
}

// Requests returns the completed requests of a Kubernetes user; "tidegate" also stands for the chart's accounts.
// A request is logged just after its reply is sent, and a watch only when it ends.
func (r *Rig) Requests(user string) (entries []AuditEntry) {
	for line := range r.auditLines(0) {
		// Most lines are the control plane's own, and decoding them all is slow.
		if !bytes.Contains(line, []byte(`"`+user+`"`)) && !bytes.Contains(line, []byte(accounts)) {
			continue
		}
		entry := decodeAuditEntry(line)
		if entry.User == user || (user == "tidegate" && strings.HasPrefix(entry.User, accounts)) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// FollowRequests returns a function that gives everyone's requests that have completed since this call.
func (r *Rig) FollowRequests() func() []AuditEntry {
	var offset int
	for line := range r.auditLines(0) {
		offset += len(line)
	}
	return func() (entries []AuditEntry) {
		for line := range r.auditLines(offset) {
			entries = append(entries, decodeAuditEntry(line))
		}
		return entries
	}
}

func (r *Rig) auditLines(offset int) iter.Seq[[]byte] {
	log, err := os.ReadFile(r.Sandbox.AuditLog())
	if err != nil {
		panic(err)
	}
	// The last line may be half written.
	return bytes.Lines(log[offset : bytes.LastIndexByte(log, '\n')+1])
}

func decodeAuditEntry(line []byte) AuditEntry {
	var event struct {
		Verb                     string
		User                     struct{ Username string }
		ObjectRef                struct{ Resource, Subresource, Namespace, Name string }
		ResponseStatus           struct{ Code int }
		RequestReceivedTimestamp time.Time
		Annotations              map[string]string
	}
	if err := json.Unmarshal(line, &event); err != nil {
		panic(err)
	}
	object := event.ObjectRef
	return AuditEntry{
		User:         event.User.Username,
		Verb:         event.Verb,
		Resource:     object.Resource,
		Subresource:  object.Subresource,
		Namespace:    object.Namespace,
		Name:         object.Name,
		Code:         event.ResponseStatus.Code,
		At:           event.RequestReceivedTimestamp,
		Unauthorized: event.Annotations["authorization.k8s.io/decision"] == "forbid",
	}
}
