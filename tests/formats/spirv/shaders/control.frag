#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

int firstPair(int product) {
    for (int a = 1; a < 8; a++) {
        for (int b = a; b < 8; b++) {
            if (a == b) continue;
            switch (a * b - product) {
                case 0: return 10 * a + b;
                case 1: continue;
                default: break;
            }
            if (a * b > product) break;
        }
    }
    return -1;
}

float fallThrough(int n, inout float calls) {
    float sum = 0.0;
    calls += 1.0;
    switch (n) {
        case -2: sum += 1.0;
        case 0:
        case 1: sum += 2.0; if (calls > 2.0) break;
        default: sum += 4.0;
        case 5: sum += 8.0; break;
        case 6: return 0.5;
    }
    return sum;
}

void main() {
    ivec2 cell = ivec2(uv * 32.0);
    if (cell.x == cell.y || (cell.x > 29 && firstPair(cell.y) > 30)) discard;
    float calls = 0.0, sum = 0.0, a = uv.x, b = uv.y;
    int turns = 0;
    do {
        float kept = a;  // an optimiser makes two phis that swap
        a = b;
        b = kept;
        sum += fallThrough((cell.x & 15) - 4 + turns, calls);
    } while (++turns < cell.y % 5);
    while (true) {
        if (sum < 3.0) break;
        sum *= 0.75;
    }
    colour = vec4(firstPair(cell.x + cell.y), sum, a + 2.0 * b, calls);
}
