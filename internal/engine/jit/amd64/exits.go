package amd64

import (
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/jit/amd64/x86"
	"github.com/wavetank/wavetank/internal/engine/jit/backend"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

func inFrame(offset uintptr) x86.Operand { return x86.At(frameRegister, int(offset)) }
func inRecord(offset uintptr) x86.Operand {
	return x86.At(vectorsRegister, int(frame.RecordOffset+offset))
}

// exitLabel returns code that takes an exit.
func (e *emitter) exitLabel(exit frame.Word) x86.Label {
	label, ok := e.exits[exit]
	if !ok {
		label = e.NewLabel()
		e.exits[exit] = label
		e.rare = append(e.rare, func() {
			e.Bind(label)
			e.emitExit(exit)
		})
	}
	return label
}

func (e *emitter) emitLeave(end *graph.Terminator) {
	if end.Arg == 0 {
		e.emitExit(end.Exit)
	} else {
		e.leaveFor(end.Exit, e.operand(end.Arg))
	}
}

func (e *emitter) emitExit(exit frame.Word) {
	if e.Waves == 0 {
		e.leaveFor(exit, inFrame(exit.Offset()))
		return
	}
	// Other code would not find the wave's registers.
	e.Set(scratchRegister, uint64(exit))
	e.Return()
}

// leaveFor goes on at an address, unless that is 0 or the fuel is spent.
func (e *emitter) leaveFor(exit frame.Word, code x86.Operand) {
	stop := e.NewLabel()
	e.Emit(x86.MOV, scratchRegister, code)
	e.Emit(x86.TEST, scratchRegister, scratchRegister)
	e.JumpIf(x86.Equal, stop)
	e.Emit(x86.TEST, fuelRegister, fuelRegister)
	e.JumpIf(x86.LessEqual, stop)
	e.JumpTo(scratchRegister)
	e.Bind(stop)
	e.Set(scratchRegister, uint64(exit))
	e.Return()
}

// suspend returns to Go with an exit, in such a way that the code can go on at a label with all its registers.
func (e *emitter) suspend(exit frame.Word, resume x86.Label) {
	e.Emit(x86.LEA, scratchRegister, resume.Address())
	e.Emit(x86.MOV, inRecord(unsafe.Offsetof(frame.Record{}.Continue)), scratchRegister)
	e.Set(scratchRegister, uint64(exit))
	e.JumpTo(inFrame(unsafe.Offsetof(frame.Header{}.Suspend)))
}

func (e *emitter) emitYield(exit frame.Word) {
	spent := e.NewLabel()
	e.Emit(x86.TEST, fuelRegister, fuelRegister)
	e.JumpIf(x86.LessEqual, spent)
	resume := e.Here()
	e.rare = append(e.rare, func() {
		e.Bind(spent)
		e.suspend(exit, resume)
	})
}

// emitLocate checks an address against its site. After a miss, Go fills the site and lets the code try again.
func (e *emitter) emitLocate(n *graph.Node) {
	site := e.Sites[n.Imm].Word
	field := func(offset uintptr) x86.Operand { return inFrame(site.Offset() + offset) }
	limit := field(unsafe.Offsetof(frame.Site{}.Limit))
	address, span, needed := e.operand(n.Args[0]), x86.Imm(0), x86.Operand{}
	if n.Args[1] != 0 {
		span = e.immediateOr(n.Args[1])
	}
	if n.Args[2] != 0 {
		needed = e.register(n.Args[2])
	}
	offset, missed := e.freshResult(), e.NewLabel()

	retry := e.Here()
	e.Emit(x86.MOV, offset, address)
	e.Emit(x86.SUB, offset, field(unsafe.Offsetof(frame.Site{}.Start)))
	e.Emit(x86.CMP, offset, limit)
	e.JumpIf(x86.AboveEqual, missed)
	if n.Args[1] != 0 {
		e.Emit(x86.MOV, scratchRegister, span)
		e.Emit(x86.ADD, scratchRegister, offset)
		e.Emit(x86.CMP, scratchRegister, limit)
		e.JumpIf(x86.AboveEqual, missed)
	}
	passed := e.Here()
	e.Emit(x86.ADD, offset, field(unsafe.Offsetof(frame.Site{}.Host)))

	e.rare = append(e.rare, func() {
		e.Bind(missed)
		if needed.Kind != x86.None {
			e.Emit(x86.TEST, needed, needed)
			e.JumpIf(x86.Equal, passed)
		}
		e.Emit(x86.MOV, scratchRegister, address)
		e.Emit(x86.MOV, inFrame(unsafe.Offsetof(frame.Header{}.MissAddress)), scratchRegister)
		e.Emit(x86.MOV, scratchRegister, span)
		e.Emit(x86.MOV, inFrame(unsafe.Offsetof(frame.Header{}.MissSpan)), scratchRegister)
		e.suspend(site, retry)
	})
}

func (x *extension) Routines() (code backend.Code, leave int) {
	e := newEmitter(x)
	e.banks[generalBank].registers = regionRegisters
	eachRegister := func(visit func(op *x86.Op, register, place x86.Operand)) {
		var r frame.Record
		areas := [...]struct{ offset, size uintptr }{
			generalBank: {unsafe.Offsetof(r.General), 8},
			vectorBank:  {unsafe.Offsetof(r.Vectors), uintptr(e.target.Bytes())},
			maskBank:    {unsafe.Offsetof(r.Masks), 8},
		}
		for k, area := range areas {
			for i, register := range e.banks[k].registers {
				visit(e.banks[k].move, register, inRecord(area.offset+uintptr(i)*area.size).Sized(int(area.size)))
			}
		}
	}

	resume, leaves := e.NewLabel(), e.NewLabel()
	eachRegister(func(op *x86.Op, register, place x86.Operand) { e.Emit(op, place, register) })
	e.Emit(x86.LEA, x86.RCX, resume.Address())
	e.Emit(x86.MOV, inRecord(unsafe.Offsetof(frame.Record{}.Resume)), x86.RCX)
	e.Return()

	e.Bind(resume)
	eachRegister(func(op *x86.Op, register, place x86.Operand) { e.Emit(op, register, place) })
	e.JumpTo(inRecord(unsafe.Offsetof(frame.Record{}.Continue)))

	e.Bind(leaves)
	e.Set(scratchRegister, 0)
	e.Return()
	code = e.finish()
	return code, e.Offset(leaves)
}
