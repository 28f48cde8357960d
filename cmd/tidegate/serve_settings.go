package main

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"tidegate.dev/tidegate/internal/decode"
	"tidegate.dev/tidegate/k8s/controller/checks"
	"tidegate.dev/tidegate/k8s/controller/notify"
	"tidegate.dev/tidegate/k8s/plan/check"
)

// readChecks returns the settings of checks. The API needs only their policy; the controller also gets the secret.
func (o *serveOptions) readChecks() (checks.Options, error) {
	policy, err := check.NewPolicy(o.checkPrefixes, o.prometheusURL != "")
	if err != nil {
		return checks.Options{}, fmt.Errorf("--check-url-prefix: %w", err)
	}
	options := checks.Options{Policy: policy, PrometheusURL: o.prometheusURL, PrometheusAccess: o.prometheus}
	if !o.has(roleController) {
		return options, nil
	}
	options.Secret, err = readFlagFile("--check-secret-file", o.checkSecretFile)
	if err != nil {
		return checks.Options{}, err
	}
	// This runner only validates the settings, so that a bad one stops the process before it changes the cluster.
	_, err = checks.NewRunner(options, nil)
	return options, err
}

// checkKubeconfig refuses a file of which client-go would ignore a part, such as the second of two that were joined.
func (o *serveOptions) checkKubeconfig() error {
	// A pipe can be read only once, and client-go has its own words for a missing file.
	if info, _ := os.Stat(o.kubeconfig); info == nil || !info.Mode().IsRegular() {
		return nil
	}
	content, err := os.ReadFile(o.kubeconfig)
	if err != nil {
		return fmt.Errorf("--kubeconfig: %w", err)
	}
	if _, err := decode.Config.File(content, decode.Undeclared); err != nil {
		return fmt.Errorf("--kubeconfig: the file is %w", err)
	}
	return nil
}

// readWebhookURL returns nil if the flag is not set, or this process serves no webhook.
func (o *serveOptions) readWebhookURL() (*url.URL, error) {
	if o.webhookURL == "" || !o.has(roleController) {
		return nil, nil
	}
	parsed, err := url.Parse(o.webhookURL)
	if err != nil || parsed.Scheme != "https" || parsed.Host == "" || parsed.User != nil || parsed.RawQuery != "" {
		return nil, errors.New("--webhook-url is not a URL such as https://192.0.2.7:9443")
	}
	return parsed, nil
}

// readNotify returns the settings of notifications, which only the controller sends.
func (o *serveOptions) readNotify() (notify.Options, error) {
	if !o.has(roleController) {
		return notify.Options{}, nil
	}
	prefixes, err := check.ParsePrefixes(o.notifyPrefixes)
	if err != nil {
		return notify.Options{}, fmt.Errorf("--notify-url-prefix: %w", err)
	}
	options := notify.Options{Prefixes: prefixes, DashboardURL: o.dashboardURL, SystemNamespace: o.systemNamespace}
	if o.notifyURL == "" {
		return options, options.Validate()
	}
	secret, err := readFlagFile("--notify-secret-file", o.notifySecretFile)
	if err != nil {
		return notify.Options{}, err
	}
	options.Receiver, err = notify.NewReceiver(o.notifyURL, o.notifyFormat, secret, o.dashboardURL)
	return options, err
}

// readFlagFile returns nil if the flag is not set.
func readFlagFile(flag, path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	text, err := os.ReadFile(path)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", flag, err)
	case len(text) == 0:
		return nil, fmt.Errorf("%s: the file is empty", flag)
	case strings.HasPrefix(string(text), "\xFF\xFE"), strings.HasPrefix(string(text), "\xFE\xFF"):
		return nil, fmt.Errorf("%s: the file is in UTF-16; save it in UTF-8", flag)
	}
	return text, nil
}
