package lift

import "strings"

// RDNA3 renamed nearly every memory instruction, alike in each family. So these
// are not marked on their rows: the end of the new name is turned into the old one's.
var (
	formerEndings = map[string]string{
		"load_u8": "load_ubyte", "load_i8": "load_sbyte", "load_u16": "load_ushort", "load_i16": "load_sshort",
		"load_b32": "load_dword", "load_b64": "load_dwordx2", "load_b96": "load_dwordx3", "load_b128": "load_dwordx4",
		"load_b256": "load_dwordx8", "load_b512": "load_dwordx16",
		"load_d16_u8": "load_ubyte_d16", "load_d16_i8": "load_sbyte_d16", "load_d16_b16": "load_short_d16",
		"load_d16_hi_u8": "load_ubyte_d16_hi", "load_d16_hi_i8": "load_sbyte_d16_hi", "load_d16_hi_b16": "load_short_d16_hi",

		"store_b8": "store_byte", "store_b16": "store_short",
		"store_b32": "store_dword", "store_b64": "store_dwordx2", "store_b96": "store_dwordx3", "store_b128": "store_dwordx4",
		"store_d16_hi_b8": "store_byte_d16_hi", "store_d16_hi_b16": "store_short_d16_hi",

		"atomic_swap_b32": "atomic_swap", "atomic_swap_b64": "atomic_swap_x2",
		"atomic_cmpswap_b32": "atomic_cmpswap", "atomic_cmpswap_b64": "atomic_cmpswap_x2",
		"atomic_add_u32": "atomic_add", "atomic_add_u64": "atomic_add_x2",
		"atomic_sub_u32": "atomic_sub", "atomic_sub_u64": "atomic_sub_x2",
		"atomic_inc_u32": "atomic_inc", "atomic_inc_u64": "atomic_inc_x2",
		"atomic_dec_u32": "atomic_dec", "atomic_dec_u64": "atomic_dec_x2",
		"atomic_min_i32": "atomic_smin", "atomic_min_i64": "atomic_smin_x2",
		"atomic_min_u32": "atomic_umin", "atomic_min_u64": "atomic_umin_x2",
		"atomic_max_i32": "atomic_smax", "atomic_max_i64": "atomic_smax_x2",
		"atomic_max_u32": "atomic_umax", "atomic_max_u64": "atomic_umax_x2",
		"atomic_and_b32": "atomic_and", "atomic_and_b64": "atomic_and_x2",
		"atomic_or_b32": "atomic_or", "atomic_or_b64": "atomic_or_x2",
		"atomic_xor_b32": "atomic_xor", "atomic_xor_b64": "atomic_xor_x2",
	}
	formerWords = strings.NewReplacer(
		"ds_load_2addr_stride64", "ds_read2st64", "ds_load_2addr", "ds_read2", "ds_load", "ds_read",
		"ds_storexchg_2addr_stride64", "ds_wrxchg2st64", "ds_storexchg_2addr", "ds_wrxchg2", "ds_storexchg", "ds_wrxchg",
		"ds_store_2addr_stride64", "ds_write2st64", "ds_store_2addr", "ds_write2", "ds_store", "ds_write",
		"d16_hi_format", "format_d16_hi", "d16_format", "format_d16",
	)
)

// formerName returns what CDNA calls a memory instruction.
func formerName(mnemonic string) string {
	for _, family := range []string{"global_", "flat_", "scratch_", "buffer_", "s_", "s_buffer_"} {
		if ending, ok := strings.CutPrefix(mnemonic, family); ok && formerEndings[ending] != "" {
			return family + formerEndings[ending]
		}
	}
	return formerWords.Replace(mnemonic)
}
