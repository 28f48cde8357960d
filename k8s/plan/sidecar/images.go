package sidecar

import (
	"maps"

	"tidegate.dev/tidegate/internal/kube/podinfo"
)

// Other webhooks may rewrite a new pod's images, such as to a mirror. So a pod's spec does not tell which images
// its set asked for, and an in-place change, which those webhooks never see, must be rewritten in the same way.

// AskedImages returns the images of the pod's revision as the set named them, or nil if they are not known.
func (m *Member) AskedImages() map[string]string {
	switch {
	case m.Record.Images != nil:
		return m.Record.Images
	case m.revision != nil:
		return m.revision.Images() // An earlier release made the record.
	}
	return nil
}

// askedImage returns one of AskedImages, or where that is not known the image in the pod's spec.
func (m *Member) askedImage(name string) string {
	if image, known := m.AskedImages()[name]; known {
		return image
	}
	if container := podinfo.Container(m.Pod, name); container != nil {
		return container.Image
	}
	return ""
}

// Change returns the images that the move changes, by container name, and those that the pod's revision has in their
// place. Both are as the set names them. Previous is nil if that is not known.
func (move Move) Change() (previous, next map[string]string) {
	next = move.To.Images()
	present := map[string]string{}
	for name := range next {
		present[name] = move.askedImage(name)
	}
	maps.DeleteFunc(next, func(name, image string) bool { return present[name] == image })
	// The hash shows whether the images in a pod's spec are those of its revision.
	if move.AskedImages() == nil && move.To.WithImages(present).Hash != move.Record.Hash {
		return nil, next
	}
	return present, next
}

// images returns the images that the move changes, as they go into the pod.
func (move Move) images() map[string]string {
	_, images := move.Change()
	if move.Admitted == nil {
		return images
	}
	for name := range images {
		if admitted, known := move.Admitted.ByContainer[name]; known {
			images[name] = admitted
		}
	}
	return images
}
