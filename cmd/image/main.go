// Command image packs a built tidegate binary into a container image. It needs no daemon and no base image.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

type options struct {
	binary, license, tag, output string
	push                         bool
}

func main() {
	var o options
	flag.StringVar(&o.binary, "binary", "", "path of a static tidegate binary for Linux")
	flag.StringVar(&o.license, "license", "LICENSE", "path of the license")
	flag.StringVar(&o.tag, "tag", "", "name of the image, such as registry.example.com/tidegate:v1")
	flag.StringVar(&o.output, "output", "", "path of the archive to write, which docker load takes")
	flag.BoolVar(&o.push, "push", false, "also push the image, with the credentials of docker login or podman login")
	flag.Parse()
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func run(o options) error {
	if o.binary == "" || o.tag == "" || o.output == "" {
		return errors.New("--binary, --tag and --output are all needed")
	}
	tag, err := parseTag(o.tag, o.push)
	if err != nil {
		return err
	}
	image, err := assemble(o.binary, o.license, tag.TagStr())
	if err != nil {
		return err
	}
	err = tarball.WriteToFile(o.output, tag, image)
	if err != nil {
		return err
	}
	fmt.Printf("Wrote %s to %s\n", tag, o.output)
	if !o.push {
		return nil
	}

	digest, err := image.Digest()
	if err != nil {
		return err
	}
	err = remote.Write(tag, image, remote.WithAuthFromKeychain(authn.DefaultKeychain))
	if err != nil {
		return fmt.Errorf("pushing %s: %w", tag, err)
	}
	fmt.Printf("Pushed %s@%s\n", tag, digest)
	return nil
}

// parseTag demands a registry for a push, because a name without one would go to Docker Hub unasked.
func parseTag(text string, push bool) (name.Tag, error) {
	tag, err := name.NewTag(text, name.WithDefaultRegistry(""))
	if err != nil {
		return name.Tag{}, fmt.Errorf("%q cannot name an image: %w", text, err)
	}
	if push && tag.RegistryStr() == "" {
		return name.Tag{}, fmt.Errorf("%q names no registry to push to, as registry.example.com/%s does", text, text)
	}
	return tag, nil
}
