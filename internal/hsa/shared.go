package hsa

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"os"

	"github.com/wavetank/wavetank/internal/amdgpu/topology"
	"github.com/wavetank/wavetank/internal/amdgpu/usage"
	"github.com/wavetank/wavetank/internal/host/memfile"
	"github.com/wavetank/wavetank/internal/hsa/abi"
)

// shared is memory that other processes can map too. Each that has it holds a descriptor.
type shared struct {
	label
	file *memfile.File
	hold usage.Hold
}

// A label tells a process what another has shared.
type label struct {
	Machine [16]byte // see [Runtime.machine]
	ID      usage.ID // random, so that no handle names later memory
	Size    uint64   // as it was asked for
	Node    uint32   // that owns it
	Flags   abi.PoolFlags
	Type    abi.MemoryType
	Signal  bool
}

// ipcHandle is the contents of an [abi.IPCHandle]. It is good for as long as its maker has the memory.
type ipcHandle struct {
	PID, FD int32
	ID      usage.ID
	Zero    [8]byte
}

var errOtherMachine = errors.New("it belongs to other GPUs: start both processes under one `wavetank run`, " +
	"and with the same settings")

// machine is equal for the processes that have the same GPUs.
func (r *Runtime) machine() [16]byte {
	s := r.config.System
	sum := sha256.Sum256(fmt.Append(nil, r.config.UsageFile, s.GPU.Name, s.GPUs))
	return [16]byte(sum[:])
}

// share makes a file for memory that a pool's owner was charged for, and has move put that there.
func (r *Runtime) share(from *pool, l label, move func(*os.File) error) (*shared, error) {
	l.Machine, l.Node, l.Flags = r.machine(), uint32(from.owner.node), from.flags
	_, _ = rand.Read(l.ID[:])                             // it never fails
	text, _ := binary.Append(nil, binary.LittleEndian, l) // its size is fixed
	file, err := memfile.Create(hex.EncodeToString(text), wholePages(l.Size))
	if err != nil {
		return nil, r.cannotShare(err)
	}
	s := &shared{label: l, file: file}
	err = move(file.File)
	if err == nil && !l.Signal {
		s.hold, err = from.owner.memory.Share(l.ID, file.Size)
	}
	if err != nil {
		return nil, r.cannotShare(errors.Join(err, file.Close()))
	}
	return s, nil
}

func (r *Runtime) cannotShare(reason error) error {
	return r.refuse(abi.STATUS_ERROR_OUT_OF_RESOURCES, fmt.Errorf("cannot share memory: %w", reason))
}

func (s *shared) handle() (h abi.IPCHandle) {
	contents := ipcHandle{PID: int32(os.Getpid()), FD: int32(s.file.Fd()), ID: s.ID}
	_, _ = binary.Encode(h.Handle[:], binary.LittleEndian, contents) // it fits exactly
	return h
}

// descriptor returns one that is the program's to close.
func (r *Runtime) descriptor(s *shared) (int32, error) {
	fd, err := s.file.Duplicate()
	if err != nil {
		return -1, r.cannotShare(err)
	}
	return int32(fd), nil
}

// openHandle opens the memory or the signal that a handle names.
func (r *Runtime) openHandle(h abi.IPCHandle, isSignal bool) (*shared, error) {
	var contents ipcHandle
	_, _ = binary.Decode(h.Handle[:], binary.LittleEndian, &contents) // any bytes decode
	s, err := r.open(int(contents.PID), int(contents.FD), func(l label) bool {
		return l.ID == contents.ID && contents.Zero == [8]byte{} && l.Signal == isSignal
	})
	if errors.Is(err, memfile.ErrForeign) {
		err = errors.New("it is damaged or of another kind, or its process has freed the memory or has ended")
	}
	if err != nil {
		return nil, r.refuse(abi.STATUS_ERROR_INVALID_ARGUMENT, fmt.Errorf("cannot open an IPC handle: %w", err))
	}
	return s, nil
}

// openDescriptor opens memory from [Runtime.descriptor].
func (r *Runtime) openDescriptor(fd int32, failure abi.Status) (*shared, error) {
	s, err := r.open(os.Getpid(), int(fd), func(l label) bool { return !l.Signal })
	if err != nil {
		return nil, r.refuse(failure, fmt.Errorf("cannot import descriptor %d: %w", fd, err))
	}
	return s, nil
}

func (r *Runtime) open(pid, fd int, wanted func(label) bool) (*shared, error) {
	file, err := memfile.Open(pid, fd)
	if err != nil {
		return nil, err
	}
	s := &shared{file: file}
	text, _ := hex.DecodeString(file.Label)
	_, err = binary.Decode(text, binary.LittleEndian, &s.label)
	switch {
	case err != nil || !wanted(s.label) || s.Size == 0 || wholePages(s.Size) != file.Size:
		err = memfile.ErrForeign
	case s.Machine != r.machine():
		err = errOtherMachine
	case !s.Signal:
		s.hold, err = r.usageOf(topology.Node(s.Node)).Join(topology.Node(s.Node), s.ID, file.Size)
	}
	if err != nil {
		_ = file.Close() // nothing is written
		return nil, err
	}
	r.hasImported.Store(true)
	return s, nil
}

// poolOf returns the pool that shared memory came from. That of a GPU which the process cannot see has no handle.
func (r *Runtime) poolOf(s *shared) *pool {
	var found *pool
	for _, p := range r.pools.all() {
		if p.allocates() && uint32(p.owner.node) == s.Node && p.flags == s.Flags {
			found = p
		}
	}
	return cmp.Or(found, &pool{owner: &agent{}, flags: s.Flags})
}

// close ends the process's hold on the memory, and with it the handles that it has made. s may be nil.
func (s *shared) close() {
	if s == nil {
		return
	}
	if !s.Signal {
		s.hold.Release()
	}
	_ = s.file.Close() // it has no data to flush
}
