// Package hostcall is the host's side of the requests that AMD's device
// libraries make for printf, assert and malloc.
//
// A wave takes a packet from a stack of free ones, fills it in, pushes it on a
// stack of ready ones, changes the doorbell, and spins until the host clears
// the packet's flag. Kernels can write all of the buffer, so nothing in it is trusted.
package hostcall

import (
	"errors"
	"fmt"
	"io"
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/wavetank/wavetank/internal/vm"
)

// The device libraries fix these layouts.
type (
	control struct {
		headers, payloads, doorbell uint64
		free, ready                 atomic.Uint64 // each an index, with a tag above it
		indexMask                   uint64
	}
	header struct {
		next, lanes uint64
		service     service
		pending     atomic.Uint32
	}
	payload [64]slots
	slots   [8]uint64
)

type service uint32

const (
	printService  service = 2
	memoryService service = 3
)

// Services is what the host does for kernels.
type Services struct {
	Stdout, Stderr io.Writer
	Allocate       func(size uint64) vm.Addr // returns 0 if it cannot
	Free           func(vm.Addr)
}

// Server serves one buffer, for one goroutine at a time.
type Server struct {
	Services
	control  *control
	headers  []header
	payloads []payload
	messages messages
}

const controlBytes = 64

// BufferSize returns the bytes of a buffer for some resident waves.
func BufferSize(waves int) int {
	return controlBytes + waves*int(unsafe.Sizeof(header{})+unsafe.Sizeof(payload{}))
}

// NewServer lays out a buffer of zeros, which kernels find at its own address. The doorbell is a signal's handle.
func NewServer(buffer []byte, waves int, doorbell uint64, services Services) *Server {
	headers, payloads := buffer[controlBytes:], buffer[controlBytes+waves*int(unsafe.Sizeof(header{})):]
	s := &Server{
		Services: services, control: (*control)(unsafe.Pointer(&buffer[0])),
		headers:  unsafe.Slice((*header)(unsafe.Pointer(&headers[0])), waves),
		payloads: unsafe.Slice((*payload)(unsafe.Pointer(&payloads[0])), waves),
	}
	c, firstTag := s.control, uint64(1)<<bits.Len(uint(waves))
	c.headers, c.payloads = uint64(vm.AddrOf(headers)), uint64(vm.AddrOf(payloads))
	c.doorbell = doorbell
	c.indexMask = firstTag - 1
	for i := range s.headers { // the tag keeps packet 0 apart from the end of the stack
		s.headers[i].next = c.free.Swap(firstTag | uint64(i))
	}
	return s
}

var errDamaged = errors.New("the kernel has overwritten the buffer of its requests to the host")

// Serve answers the packets that are ready. After an error, waves may wait for ever.
func (s *Server) Serve() error {
	mask := uint64(1)<<bits.Len(uint(len(s.headers))) - 1
	next := s.control.ready.Swap(0)
	for served := 0; next != 0; served++ {
		i := next & mask
		if i >= uint64(len(s.headers)) || served == len(s.headers) {
			return errDamaged
		}
		h := &s.headers[i]
		next = h.next
		for lanes := h.lanes; lanes != 0; lanes &= lanes - 1 {
			if err := s.answer(h.service, &s.payloads[i][bits.TrailingZeros64(lanes)]); err != nil {
				return err
			}
		}
		h.pending.Store(0)
	}
	return nil
}

func (s *Server) answer(what service, lane *slots) error {
	switch {
	case what == printService:
		message, err := s.messages.add(lane)
		if message != nil {
			lane[0], err = s.print(message)
		}
		return err
	case what == memoryService && lane[0] != 0:
		s.Free(vm.Addr(lane[0]))
	case what == memoryService:
		lane[0] = uint64(s.Allocate(lane[1]))
	default:
		return fmt.Errorf("the kernel asks the host for service %d, and only printf and malloc are served", what)
	}
	return nil
}

// print takes a word that chooses the stream, and then what [format] does.
func (s *Server) print(message []uint64) (count uint64, err error) {
	if len(message) == 0 {
		return 0, errDamaged
	}
	out := s.Stdout
	if message[0]&1 != 0 {
		out = s.Stderr
	}
	n, err := out.Write(format(message[1:]))
	if err != nil {
		return 0, fmt.Errorf("writing the kernel's output: %w", err)
	}
	return uint64(n), nil
}

// messages holds those that have begun and not ended. Each comes in parts of
// up to seven words, behind a descriptor that the host hands back with an id.
type messages struct {
	open   map[uint64][]uint64
	lastID uint64
	words  int
}

const (
	begins, ends   = 1, 2
	lengthAt, idAt = 5, 8

	maxOpenWords = 16 << 20
)

// add returns a message once it is whole.
func (m *messages) add(lane *slots) (whole []uint64, err error) {
	descriptor := lane[0]
	id, part := descriptor>>idAt, lane[1:][:descriptor>>lengthAt&7]
	if descriptor&begins != 0 {
		if m.open == nil {
			m.open = map[uint64][]uint64{}
		}
		m.lastID++
		id = m.lastID
		m.open[id] = []uint64{}
		m.words++
	}
	message, ok := m.open[id]
	m.words += len(part)
	if !ok {
		return nil, errDamaged
	}
	if m.words > maxOpenWords {
		return nil, fmt.Errorf("the kernel's unfinished calls of printf are past the limit of %d MiB", maxOpenWords*8>>20)
	}
	message = append(message, part...)
	if descriptor&ends == 0 {
		m.open[id] = message
		lane[0] = id << idAt
		return nil, nil
	}
	delete(m.open, id)
	m.words -= 1 + len(message)
	return message, nil
}
