package target

// The Instinct processors.
var (
	GFX90A = &GPU{
		Name: "gfx90a", Products: []string{"MI210", "MI250", "MI250X"},
		Machine: 0x3f, ChipID: 0x740f, Brand: instinct, Generation: GFX9, Matrix: CDNA2,
		Features: PackedWorkItemID | KernargPreload | SRAMECC | FlushingAtomicAdd | Images,
		Lanes:    64, CUs: 104, Chiplets: 1, SIMDsPerCU: 4, WavesPerCU: 32, MaxWorkgroup: 1024,
		LDSBytes: 64 << 10, LDSGranule: 512, LDSBanks: 32, VGPRs: 512, SGPRs: 800, VGPRGranule: 8,
		MemoryBytes: 64 << 30, ClockMHz: 1700, GroupCUs: 1, Waits: cdnaWaits,
		CacheBytes: Caches{16 << 10, 8 << 20},
	}
	GFX942 = &GPU{
		Name: "gfx942", Products: []string{"MI300X", "MI300A", "MI325X"},
		Machine: 0x4c, ChipID: 0x74a1, Brand: instinct, Generation: GFX9, Matrix: CDNA3, Generic: "gfx9-4-generic",
		Features: cdna3Features,
		Lanes:    64, CUs: 304, Chiplets: 8, SIMDsPerCU: 4, WavesPerCU: 32, MaxWorkgroup: 1024,
		LDSBytes: 64 << 10, LDSGranule: 512, LDSBanks: 32, VGPRs: 512, SGPRs: 800, VGPRGranule: 8,
		MemoryBytes: 192 << 30, ClockMHz: 2100, GroupCUs: 1, Waits: cdnaWaits,
		CacheBytes: Caches{32 << 10, 32 << 20, 256 << 20},
	}
	GFX950 = &GPU{
		Name: "gfx950", Products: []string{"MI350X", "MI355X"},
		Machine: 0x4f, ChipID: 0x75a0, Brand: instinct, Generation: GFX9, Matrix: CDNA4, Generic: "gfx9-4-generic",
		Features: cdna3Features | OCPFloat8,
		Lanes:    64, CUs: 256, Chiplets: 8, SIMDsPerCU: 4, WavesPerCU: 32, MaxWorkgroup: 1024,
		LDSBytes: 160 << 10, LDSGranule: 1280, LDSBanks: 64, VGPRs: 512, SGPRs: 800, VGPRGranule: 8,
		MemoryBytes: 288 << 30, ClockMHz: 2200, GroupCUs: 1, Waits: cdnaWaits,
		CacheBytes: Caches{32 << 10, 32 << 20, 256 << 20},
	}
)

const instinct = "Instinct"

const cdna3Features = PackedWorkItemID | KernargPreload | SRAMECC | ArchitectedScratch | ScopeBits | Float8 |
	AsyncScratchReclaim

var (
	vmcnt     = Wait{"s_waitcnt vmcnt(%d)", 62}
	lgkmcnt0  = Wait{"s_waitcnt lgkmcnt(%d)", 0}
	cdnaWaits = Waits{vmcnt, vmcnt, Wait{lgkmcnt0.Format, 14}, lgkmcnt0, vmcnt}
)

// The Radeon processors.
var (
	GFX1100 = radeon(rdna3, GPU{
		Name: "gfx1100", Products: []string{"RX7900XTX", "RX7900XT", "W7900"},
		Machine: 0x41, ChipID: 0x744c, CUs: 96, VGPRs: 1536, MemoryBytes: 24 << 30, ClockMHz: 2500,
		CacheBytes: Caches{32 << 10, 6 << 20, 96 << 20},
	})
	GFX1101 = radeon(rdna3, GPU{
		Name: "gfx1101", Products: []string{"RX7800XT", "RX7700XT", "W7700"}, like: GFX1100,
		Machine: 0x46, ChipID: 0x747e, CUs: 60, VGPRs: 1536, MemoryBytes: 16 << 30, ClockMHz: 2430,
		CacheBytes: Caches{32 << 10, 4 << 20, 64 << 20},
	})
	GFX1102 = radeon(rdna3, GPU{
		Name: "gfx1102", Products: []string{"RX7600", "W7600"}, like: GFX1100,
		Machine: 0x47, ChipID: 0x7480, CUs: 32, VGPRs: 1024, MemoryBytes: 8 << 30, ClockMHz: 2655,
		CacheBytes: Caches{32 << 10, 2 << 20, 32 << 20},
	})
	// These two share the host's memory, so their sizes are typical ones.
	GFX1150 = radeon(rdna3, GPU{
		Name: "gfx1150", Products: []string{"890M", "880M"},
		Machine: 0x43, ChipID: 0x150e, CUs: 16, VGPRs: 1024, MemoryBytes: 16 << 30, ClockMHz: 2900,
		CacheBytes: Caches{32 << 10, 2 << 20},
	})
	GFX1151 = radeon(rdna3, GPU{
		Name: "gfx1151", Products: []string{"8060S", "8050S"}, like: GFX1150,
		Machine: 0x4a, ChipID: 0x1586, CUs: 40, VGPRs: 1536, MemoryBytes: 64 << 30, ClockMHz: 2900,
		CacheBytes: Caches{32 << 10, 2 << 20, 32 << 20},
	})
	GFX1201 = radeon(rdna4, GPU{
		Name: "gfx1201", Products: []string{"RX9070XT", "RX9070", "R9700"},
		Machine: 0x4e, ChipID: 0x7550, CUs: 64, VGPRs: 1536, MemoryBytes: 16 << 30, ClockMHz: 2970,
		CacheBytes: Caches{32 << 10, 8 << 20, 64 << 20},
	})
	GFX1200 = radeon(rdna4, GPU{
		Name: "gfx1200", Products: []string{"RX9060XT"}, like: GFX1201,
		Machine: 0x48, ChipID: 0x7590, CUs: 32, VGPRs: 1536, MemoryBytes: 16 << 30, ClockMHz: 3130,
		CacheBytes: Caches{32 << 10, 4 << 20, 32 << 20},
	})
)

const radeonFeatures = PackedWorkItemID | ArchitectedScratch | True16 | Images

var (
	rdna3 = GPU{
		Generation: GFX11, Matrix: RDNA3, Generic: "gfx11-generic", Features: radeonFeatures | DriftingSums,
		Waits: Waits{vmcnt, Wait{"s_waitcnt_vscnt null, %d", 62}, Wait{lgkmcnt0.Format, 62}, lgkmcnt0, vmcnt},
	}
	rdna4 = GPU{
		Generation: GFX12, Matrix: RDNA4, Generic: "gfx12-generic",
		Features: radeonFeatures | Float8 | OCPFloat8 | ArchitectedIDs | SplitBarrier | StoresRepeatFirst,
		Waits: Waits{
			Load:   Wait{"s_wait_loadcnt %d", 62},
			Store:  Wait{"s_wait_storecnt %d", 62},
			Local:  Wait{"s_wait_dscnt %d", 62},
			Scalar: Wait{"s_wait_kmcnt %d", 0},
			Sample: Wait{"s_wait_samplecnt %d", 62},
		},
	}
)

// radeon completes a processor with what its family has in common, and with its mode of 64 lanes.
func radeon(family, g GPU) *GPU {
	g.Brand = "Radeon"
	g.Generation, g.Matrix = family.Generation, family.Matrix
	g.Generic = family.Generic
	g.Features = family.Features
	g.Waits = family.Waits

	g.Lanes = 32
	g.Chiplets = 1
	g.SIMDsPerCU, g.WavesPerCU = 2, 32
	g.MaxWorkgroup = 1024
	g.GroupCUs = 2
	g.LDSBytes, g.LDSGranule = 64<<10, 512
	g.LDSBanks = 32
	g.VGPRGranule = 8
	g.SGPRs = 2048

	wide := g
	wide.Lanes = 64
	wide.VGPRs, wide.VGPRGranule = g.VGPRs/2, g.VGPRGranule/2
	g.otherSize, wide.otherSize = &wide, &g
	return &g
}

// Default returns the processor that is emulated when nothing chooses another.
func Default() *GPU { return All()[0] }

// All lists the emulated processors, the default first.
func All() []*GPU {
	return []*GPU{GFX90A, GFX942, GFX950, GFX1100, GFX1101, GFX1102, GFX1150, GFX1151, GFX1201, GFX1200}
}
