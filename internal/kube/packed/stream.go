package packed

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// protobufPrefix begins a reply in protobuf. A runtime.Unknown follows, whose first two fields are the name of the type
// and the list. The list's are its metadata and its items.
const protobufPrefix = "k8s\x00"

const (
	typeField, listField     = 1, 2
	metadataField, itemField = 1, 2
)

// fieldReader reads a protobuf message whose fields are all strings or messages.
type fieldReader struct {
	from *bufio.Reader
	// offset counts the bytes that have been read.
	offset uint64
	value  bytes.Buffer
}

// ReadByte implements io.ByteReader.
func (r *fieldReader) ReadByte() (byte, error) {
	r.offset++
	return r.from.ReadByte()
}

// header reads up to the value of the next field.
func (r *fieldReader) header() (number protowire.Number, size uint64, err error) {
	tag, err := binary.ReadUvarint(r)
	if err != nil {
		return 0, 0, err
	}
	number, wireType := protowire.DecodeTag(tag)
	if wireType != protowire.BytesType {
		return 0, 0, fmt.Errorf("field %d has the wire type %d", number, wireType)
	}
	size, err = binary.ReadUvarint(r)
	return number, size, err
}

// field reads the next field. Its value holds until the next call.
func (r *fieldReader) field() (number protowire.Number, value []byte, err error) {
	number, size, err := r.header()
	if err != nil {
		return 0, nil, err
	}
	r.value.Reset()
	r.offset += size
	_, err = io.CopyN(&r.value, r.from, int64(size))
	return number, r.value.Bytes(), err
}

// readList shows each item of a list in protobuf as it arrives, so that their number costs no memory. It fails unless
// the list is whole.
func readList(from *bufio.Reader, kind string, each func(item []byte) error) (metadata metav1.ListMeta, err error) {
	r := &fieldReader{from: from}
	end, err := r.enterList(kind)
	for err == nil && r.offset < end {
		var number protowire.Number
		var value []byte
		number, value, err = r.field()
		if err == nil && number == metadataField {
			err = metadata.Unmarshal(value)
		}
		if err == nil && number == itemField {
			err = each(value)
		}
	}
	if errors.Is(err, io.EOF) || (err == nil && r.offset != end) {
		err = io.ErrUnexpectedEOF
	}
	return metadata, err
}

// enterList reads up to the first field of the list, and returns the offset of its end.
func (r *fieldReader) enterList(kind string) (end uint64, err error) {
	if _, err := r.from.Discard(len(protobufPrefix)); err != nil {
		return 0, err
	}
	number, value, err := r.field()
	if err != nil {
		return 0, err
	}
	var name runtime.TypeMeta
	if err := name.Unmarshal(value); err != nil || number != typeField || name.Kind != kind {
		return 0, fmt.Errorf("the reply is no %s", kind)
	}
	number, size, err := r.header()
	if err == nil && number != listField {
		err = fmt.Errorf("the reply has no %s", kind)
	}
	return r.offset + size, err
}
