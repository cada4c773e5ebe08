// Starts and ends HSA: once with two users, and again with one.
#include <stdio.h>

int hsa_init(void), hsa_shut_down(void);

int main(void) {
	int failed = hsa_init();
	failed |= hsa_init();
	failed |= hsa_shut_down();
	puts("running");
	failed |= hsa_shut_down();
	puts("ended");
	failed |= hsa_init();
	return failed | hsa_shut_down();
}
