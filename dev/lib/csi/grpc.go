// As much of gRPC and Protocol Buffers as a kubelet's calls need: one message each way, and no compression.

package main

import (
	"encoding/binary"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
)

// The wire types of Protocol Buffers.
const (
	wireNumber = 0
	wireBytes  = 2
)

// The status codes of gRPC.
const (
	statusOK            = "0"
	statusUnimplemented = "12"
	statusInternal      = "13"
)

// A message follows a byte that says whether it is compressed, and four that give its length.
const frameHeaderSize = 5

var errMalformed = errors.New("the request is malformed")

// A message is an encoded reply. Its methods append a field.
type message []byte

func (m message) number(field, value uint64) message {
	return binary.AppendUvarint(binary.AppendUvarint(m, field<<3|wireNumber), value)
}

func (m message) nested(field uint64, value message) message {
	m = binary.AppendUvarint(m, field<<3|wireBytes)
	return append(binary.AppendUvarint(m, uint64(len(value))), value...)
}

func (m message) text(field uint64, value string) message { return m.nested(field, message(value)) }

// A request holds the top-level fields of a decoded message, by their numbers.
type request struct {
	numbers map[uint64]uint64
	texts   map[uint64]string
}

func decode(data []byte) (request, error) {
	decoded := request{numbers: map[uint64]uint64{}, texts: map[uint64]string{}}
	for len(data) > 0 {
		// In both wire types, two numbers come first: the key, and then the value or its length.
		var head [2]uint64
		for i := range head {
			number, size := binary.Uvarint(data)
			if size <= 0 {
				return decoded, errMalformed
			}
			head[i], data = number, data[size:]
		}
		field, wireType, value := head[0]>>3, head[0]&7, head[1]
		switch {
		case wireType == wireNumber:
			decoded.numbers[field] = value
		case wireType == wireBytes && value <= uint64(len(data)):
			decoded.texts[field], data = string(data[:value]), data[value:]
		default:
			return decoded, errMalformed
		}
	}
	return decoded, nil
}

type method func(request) (message, error)

func (m method) call(body io.Reader) (message, error) {
	frame, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	if len(frame) < frameHeaderSize || frame[0] != 0 {
		return nil, errMalformed
	}
	decoded, err := decode(frame[frameHeaderSize:])
	if err != nil {
		return nil, err
	}
	return m(decoded)
}

// A service maps the paths of its methods to them.
type service map[string]method

func (s service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/grpc")
	handler, isKnown := s[r.URL.Path]
	if !isKnown {
		w.Header().Set("Grpc-Status", statusUnimplemented)
		return
	}
	reply, err := handler.call(r.Body)
	if err != nil {
		log.Printf("%s: %v", r.URL.Path, err)
		w.Header().Set("Grpc-Status", statusInternal)
		w.Header().Set("Grpc-Message", url.PathEscape(err.Error()))
		return
	}
	w.Header().Set(http.TrailerPrefix+"Grpc-Status", statusOK)
	w.Write(append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(reply))), reply...))
}

func (s service) serve(socket string) error {
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	server := http.Server{Handler: s, Protocols: new(http.Protocols)}
	server.Protocols.SetUnencryptedHTTP2(true)
	return server.Serve(listener)
}
