package rig

import (
	"os"
	"os/exec"
	"testing"
)

// chromium returns the path of an installed Chromium. Without one it has Playwright install its own, and returns "".
func chromium(t testing.TB) string {
	for _, name := range []string{os.Getenv("TIDEGATE_CHROMIUM"), "chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	output, err := Node(t, "npx", "playwright", "install", "chromium").CombinedOutput()
	if err != nil {
		t.Fatalf("Install Chromium (`apt install chromium`), or set TIDEGATE_CHROMIUM. "+
			"Playwright could not fetch it: %v\n%s", err, output)
	}
	return ""
}

// Playwright runs the specs that match. They read each setting with env, from web/test/environment.ts.
func Playwright(t testing.TB, spec string, settings map[string]string, flags ...string) {
	cmd := Node(t, "npx", append([]string{"playwright", "test", spec}, flags...)...)
	cmd.Env = append(cmd.Env, "TIDEGATE_CHROMIUM="+chromium(t))
	for name, value := range settings {
		cmd.Env = append(cmd.Env, "TIDEGATE_"+name+"="+value)
	}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	t.Logf("%s", output)
}
