package admitted

import "strings"

// inferImage works out what admission would make of the image wanted, given that it turned previous into
// running. Previous is empty if it is not known.
//
//	previous   running           wanted     result
//	agent:v1   agent:v1          other:v2   other:v2         nothing was rewritten
//	agent:v1   mirror/agent:v1   agent:v2   mirror/agent:v2  the repository was, and that stays the same
//	agent:v1   mirror/agent:v1   other:v2   unknown
//	agent:v1   agent:v1@sha256…  agent:v2   unknown          only the webhook knows the new digest
func inferImage(previous, running, wanted string) (image string, known bool) {
	if previous == wanted {
		return running, true
	}
	if previous == running {
		return wanted, true
	}

	previousRepository, previousVersion := splitImage(previous)
	runningRepository, runningVersion := splitImage(running)
	wantedRepository, wantedVersion := splitImage(wanted)
	if previous == "" {
		mayBePinned := strings.Contains(runningVersion, "@") && !strings.Contains(wantedVersion, "@")
		if runningRepository == wantedRepository && !mayBePinned {
			return wanted, true
		}
		return "", false
	}
	if previousRepository == wantedRepository && previousVersion == runningVersion {
		return runningRepository + wantedVersion, true
	}
	return "", false
}

// splitImage cuts an image before its tag or digest. It keeps the spelling, which a parser would normalise.
func splitImage(image string) (repository, version string) {
	// A colon before the last slash belongs to the registry's port.
	lastPart := strings.LastIndexByte(image, '/') + 1
	cut := strings.IndexAny(image[lastPart:], ":@")
	if cut < 0 {
		return image, ""
	}
	return image[:lastPart+cut], image[lastPart+cut:]
}
