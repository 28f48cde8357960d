package cli

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/store"
)

func setTarget(body document, args []string) error {
	if len(args) == 0 {
		if len(body) == 0 {
			return errors.New("name the target, such as deployment/web, or give a file with -f")
		}
		return nil
	}
	target, err := parseTarget(args[0])
	if err != nil {
		return err
	}
	body["target"] = target
	return nil
}

// parseTarget reads KIND/NAME. A short name may be in the plural too, as in deploys/web.
func parseTarget(text string) (store.Target, error) {
	word, name, _ := strings.Cut(text, "/")
	k, known := kind.Parse(word)
	if !known {
		k, known = kind.Parse(strings.TrimSuffix(strings.ToLower(word), "s"))
	}
	if !known || name == "" {
		return store.Target{}, fmt.Errorf("%q is not %s", text, targetForms())
	}
	return store.Target{Kind: store.TargetKind(k.Name), Name: name}, nil
}

// targetForms lists the forms of a target for a message, as in "deployment/NAME or statefulset/NAME".
func targetForms() string {
	var forms []string
	for _, name := range kind.Names(nil) {
		forms = append(forms, strings.ToLower(name)+"/NAME")
	}
	last := len(forms) - 1
	return strings.Join(forms[:last], ", ") + " or " + forms[last]
}

// targetPath returns the path of a target's view. Workloads share one route, and every other kind has its own.
func (s *session) targetPath(target store.Target) string {
	name := url.PathEscape(target.Name)
	if k, known := kind.Of(target.Kind); known && !k.Workload {
		return s.listPath(k.Resource) + "/" + name
	}
	return s.listPath("workloads") + "/" + name + "?kind=" + string(target.Kind)
}

func targetText(target store.Target) string {
	return strings.ToLower(string(target.Kind)) + "/" + target.Name
}
