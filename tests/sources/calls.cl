// A kernel whose assembly has a call, a stack, local memory, and pointers in data.
constant int table[4] = {1, 2, 3, 4};
constant char *constant names[2] = {"ab", "cd"};
global int counter;

__attribute__((noinline)) int helper(int x) {
    int multiples[20];
    for (int i = 0; i < 20; i++)
        multiples[i] = x * i;
    return multiples[x % 20] + table[x & 3] + names[x & 1][0];
}

kernel void calls(global int *data, int count) {
    local int shared[64];
    int lane = __builtin_amdgcn_workitem_id_x();
    shared[lane] = data[lane];
    __builtin_amdgcn_s_barrier();
    for (int i = 0; i < count; i++)
        data[i] += helper(shared[i & 63]);
    counter++;
}
