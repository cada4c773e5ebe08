package topology

import (
	"encoding/binary"
	"fmt"
	"path"
	"slices"
	"strings"
)

// cmd/libhsa/front/driver/paths.c lists the folders that it takes from the tree. A file outside those is never seen.
const (
	kfdFolder    = "sys/devices/virtual/kfd/kfd"
	moduleFolder = "sys/module/amdgpu"

	driverVersion = "6.16.13" // that of ROCm 7.2
	linkSpeed     = "16.0 GT/s PCIe"
	linkWidth     = 16
)

// A tree is the driver's part of /sys and /dev. Its paths have no leading slash.
type tree struct {
	files map[string][]byte
	links map[string]string // to a path in the tree, or to one of the host's if that starts with a slash
}

// set adds a file of one line.
func (t tree) set(folder, name, line string) { t.files[path.Join(folder, name)] = []byte(line + "\n") }

// A property is a line of one of the driver's lists.
type property struct {
	name  string
	value uint64
}

func has[T ~int | ~uint32 | ~uint64](name string, value T) property {
	return property{name, uint64(value)}
}

func (t tree) setProperties(folder string, properties ...property) {
	var text []byte
	for _, p := range properties {
		text = fmt.Appendln(text, p.name, p.value)
	}
	t.files[path.Join(folder, "properties")] = text
}

func (s System) tree() tree {
	t := tree{files: map[string][]byte{}, links: map[string]string{}}
	t.set(moduleFolder, "initstate", "live")
	t.set(moduleFolder, "version", driverVersion)
	t.set(kfdFolder, "topology/generation_id", "1")
	t.set(kfdFolder, "proc/.empty", "") // SMI complains if the folder of processes is missing
	t.links["sys/class/kfd/kfd"] = kfdFolder
	t.links["dev/kfd"] = "/dev/null"
	s.addCPUNode(t)
	s.addNameTables(t)
	for _, c := range s.Cards() {
		c.addNode(t)
		c.addPCIDevice(t)
		c.addAnswers(t)
	}
	return t
}

func (n Node) folder() string { return fmt.Sprintf("%s/topology/nodes/%d", kfdFolder, n) }

// nodeProperties are all that a node has. Readers expect each, so those that are not given are 0.
const nodeProperties = `cpu_cores_count simd_count mem_banks_count caches_count io_links_count cpu_core_id_base
	simd_id_base max_waves_per_simd lds_size_in_kb gds_size_in_kb num_gws wave_front_size array_count
	simd_arrays_per_engine cu_per_simd_array simd_per_cu max_slots_scratch_cu gfx_target_version vendor_id device_id
	location_id domain drm_render_minor hive_id num_sdma_engines num_sdma_xgmi_engines num_cp_queues
	max_engine_clk_ccompute`

// gpuProperties are those that only a GPU has besides.
const gpuProperties = " max_engine_clk_fcompute local_mem_size fw_version capability sdma_fw_version unique_id num_xcc"

const linkProperties = `type version_major version_minor node_from node_to weight min_latency max_latency
	min_bandwidth max_bandwidth flags`

// withZeros returns a property for each of some names.
func withZeros(names string, given ...property) (all []property) {
	for name := range strings.FieldsSeq(names) {
		p := property{name: name}
		if i := slices.IndexFunc(given, func(p property) bool { return p.name == name }); i >= 0 {
			p = given[i]
		}
		all = append(all, p)
	}
	return all
}

func (s System) addCPUNode(t tree) {
	t.set(CPU.folder(), "gpu_id", "0")
	t.set(CPU.folder(), "name", "")
	t.setProperties(CPU.folder(),
		withZeros(nodeProperties, has("cpu_cores_count", s.CPUs), has("io_links_count", s.GPUs))...)
	s.addLinks(t, CPU)
}

func (c Card) addNode(t tree) {
	const publicFrameBuffer = 1
	g, folder := c.GPU, c.Node().folder()
	t.set(folder, "gpu_id", fmt.Sprint(c.Node()))
	t.set(folder, "name", g.Name)
	t.setProperties(folder, withZeros(nodeProperties+gpuProperties,
		has("simd_count", c.CUs*g.SIMDsPerCU),
		has("mem_banks_count", 1),
		has("io_links_count", c.GPUs),
		has("max_waves_per_simd", g.WavesPerCU/g.SIMDsPerCU),
		has("lds_size_in_kb", g.LDSBytes>>10),
		has("wave_front_size", g.Lanes),
		has("array_count", c.ShaderEngines()),
		has("simd_arrays_per_engine", 1),
		has("cu_per_simd_array", c.CUs/c.ShaderEngines()),
		has("simd_per_cu", g.SIMDsPerCU),
		has("gfx_target_version", g.Version()),
		has("vendor_id", vendorAMD),
		has("device_id", g.ChipID),
		has("location_id", c.Location()),
		has("domain", PCIDomain),
		has("drm_render_minor", c.renderMinor()),
		has("hive_id", c.hive()),
		has("num_sdma_engines", CopyEngines),
		has("max_engine_clk_fcompute", g.ClockMHz),
		has("fw_version", Firmware),
		has("unique_id", c.UniqueID()),
		has("num_xcc", c.Chiplets()))...)
	t.setProperties(folder+"/mem_banks/0",
		has("heap_type", publicFrameBuffer),
		has("size_in_bytes", c.Memory),
		has("flags", 0),
		has("width", MemoryBusBits),
		has("mem_clk_max", MemoryMHz))
	c.addLinks(t, c.Node())
}

// hive names the set of GPUs that xGMI joins. A lone GPU is in none.
func (s System) hive() uint64 {
	if s.GPUs == 1 {
		return 0
	}
	return s.Cards()[0].UniqueID()
}

func (s System) addLinks(t tree, from Node) {
	const enabled = 1
	index := 0
	for to := range Node(1 + s.GPUs) {
		if to == from {
			continue
		}
		link := LinkBetween(from, to)
		t.setProperties(fmt.Sprintf("%s/io_links/%d", from.folder(), index), withZeros(linkProperties,
			has("type", link.Type),
			has("node_from", from),
			has("node_to", to),
			has("weight", link.Weight),
			has("min_bandwidth", link.Bandwidth),
			has("max_bandwidth", link.Bandwidth),
			has("flags", enabled))...)
		index++
	}
}

func (c Card) bus() string          { return fmt.Sprintf("%04x:%02x", PCIDomain, c.Node()) }
func (c Card) slot() string         { return c.bus() + ":00.0" }
func (c Card) deviceFolder() string { return "sys/devices/pci" + c.bus() + "/" + c.slot() }

// addPCIDevice puts the card alone on a bus of its own, with its two nodes of the graphics subsystem.
func (c Card) addPCIDevice(t tree) {
	bus, device := c.bus(), c.deviceFolder()
	bridge := path.Dir(device)
	for _, folder := range []string{bridge, device} {
		t.set(folder, "max_link_speed", linkSpeed)
		t.set(folder, "max_link_width", fmt.Sprint(linkWidth))
	}
	for name, line := range c.deviceFiles() {
		t.set(device, name, line)
	}
	t.files[device+"/gpu_metrics"] = c.metrics()
	t.set(bridge, "pci_bus/"+bus+"/cpulistaffinity", fmt.Sprint("0-", c.CPUs-1))
	t.links["sys/bus/pci/devices/"+c.slot()] = device
	t.links["sys/class/pci_bus/"+bus] = bridge + "/pci_bus/" + bus

	const drmMajor = 226
	for name, minor := range map[string]int{
		fmt.Sprint("card", c.Number):           c.Number,
		fmt.Sprint("renderD", c.renderMinor()): c.renderMinor(),
	} {
		folder := device + "/drm/" + name
		t.set(folder, "dev", fmt.Sprintf("%d:%d", drmMajor, minor))
		t.links[folder+"/device"] = device
		t.links["sys/class/drm/"+name] = folder
		t.links["dev/dri/"+name] = "/dev/null"
	}
}

func (c Card) deviceFiles() map[string]string {
	vendor, chip := fmt.Sprintf("%#04x", vendorAMD), fmt.Sprintf("%#04x", c.GPU.ChipID)
	return map[string]string{
		"class":                     "0x038000", // a display controller
		"vendor":                    vendor,
		"device":                    chip,
		"subsystem_vendor":          vendor,
		"subsystem_device":          chip,
		"revision":                  "0x00",
		"numa_node":                 "0",
		"product_name":              c.Name(),
		"unique_id":                 fmt.Sprintf("%016x", c.UniqueID()),
		"mem_info_vram_total":       fmt.Sprint(c.Memory),
		"mem_info_vram_used":        "0", // the library rewrites this file, the next and gpu_metrics as they are opened
		"gpu_busy_percent":          "0",
		"pp_dpm_sclk":               fmt.Sprintf("0: %dMhz *", c.GPU.ClockMHz),
		"pp_dpm_mclk":               fmt.Sprintf("0: %dMhz *", MemoryMHz),
		"fw_version/mec_fw_version": fmt.Sprintf("%#08x", Firmware),
	}
}

// metrics returns the driver's gpu_metrics_v1_5, in which all ones mean "not measured". SMI counts the
// chiplets by their clocks.
func (c Card) metrics() []byte {
	const size, major, minor, chipletClocksAt, memoryClockAt = 360, 1, 5, 312, 352
	table := slices.Repeat([]byte{0xff}, size)
	binary.LittleEndian.PutUint16(table, size)
	table[2], table[3] = major, minor
	for i := range c.Chiplets() {
		binary.LittleEndian.PutUint16(table[chipletClocksAt+2*i:], uint16(c.GPU.ClockMHz))
	}
	binary.LittleEndian.PutUint16(table[memoryClockAt:], MemoryMHz)
	return table
}
