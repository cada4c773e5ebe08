package topology

import (
	"encoding/binary"
	"fmt"
)

// The queries of the ioctl AMDGPU_INFO that have an answer here.
const (
	queryWorking     = 0x00
	queryMemorySizes = 0x14
	queryRegisters   = 0x15 // libdrm reads some for graphics as it starts
	queryDevice      = 0x16
)

// deviceInfo is the start of the driver's drm_amdgpu_info_device. What Wavetank does not know is zero.
type deviceInfo struct {
	DeviceID                       uint32
	_                              [4]uint32
	ShaderEngines, ArraysPerEngine uint32
	_                              uint32
	ClockKHz, MemoryKHz            uint64
	CUs                            uint32
	_                              [128]byte
	MemoryBusBits                  uint32
}

// addNameTables writes the list in which libdrm looks up a name, for a chip and its revision.
func (s System) addNameTables(t tree) {
	for _, prefix := range []string{"usr", "opt/amdgpu"} {
		t.set(prefix+"/share/libdrm", "amdgpu.ids", fmt.Sprintf("1.0.0\n%04X,\t00,\t%s", s.GPU.ChipID, s.Name()))
	}
}

// addAnswers writes what cmd/libhsa/front/driver/ioctl.c replies for the card's render node.
func (c Card) addAnswers(t tree) {
	path := func(query int) string { return fmt.Sprintf("info/%d/%d", c.Node(), query) }
	t.files[path(queryWorking)] = []byte{1, 0, 0, 0}
	t.files[path(queryRegisters)] = make([]byte, 256)
	// Neither call can fail, since the sizes are fixed.
	t.files[path(queryMemorySizes)], _ = binary.Append(nil, binary.LittleEndian, [3]uint64{c.Memory})
	t.files[path(queryDevice)], _ = binary.Append(nil, binary.LittleEndian, deviceInfo{
		DeviceID: c.GPU.ChipID, ShaderEngines: uint32(c.ShaderEngines()), ArraysPerEngine: 1,
		ClockKHz: 1000 * uint64(c.GPU.ClockMHz), MemoryKHz: 1000 * MemoryMHz,
		CUs: uint32(c.CUs), MemoryBusBits: MemoryBusBits,
	})
}
