#version 330

uniform sampler2D seabed;    // alpha is the sun's strength there
uniform sampler2D caustics;
uniform sampler2D shadows;   // alpha is how much of the sky is fish
uniform float turns;         // time, from 0 to 1; everything below repeats a whole number of times in it
uniform float dusk;
uniform float frost;

in vec2 screen;
in vec2 place;

out vec4 color;

// Close to sin(2 pi x), and cheaper.
vec4 wave(vec4 x) {
    x = fract(x) - 0.5;
    return 16.0 * x * (abs(x) - 0.5);
}

void main() {
    vec2 p = place * vec2(16.0 / 9.0, 1.0);
    vec4 w = wave(p.x * vec4(2.3, -3.1, 4.9, 1.3) + p.y * vec4(3.7, 2.1, -1.7, 5.3) + turns * vec4(110, 87, 131, -97));
    vec2 swell = w.xy + 0.6 * w.zw;

    vec4 bed = texture(seabed, vec2(place.x, 1.0 - place.y) + swell * 0.0011);
    float shadow = texture(shadows, screen + swell * 0.0012).a;
    float a = texture(caustics, p * 1.9 + swell * 0.017 + turns * vec2(11, -7)).r;
    float b = texture(caustics, p.yx * 2.6 - swell.yx * 0.021 + turns * vec2(8, -13)).r;
    float net = 0.3 * (a + b) + 1.1 * a * b;

    // Shafts of light fan out from a sun beyond the top left corner.
    vec2 ray = screen * vec2(1.8, 1.0) - vec2(-0.35, 1.75);
    vec4 fan = wave(ray.x / ray.y * vec4(2.9, 4.7, 7.3, 0.0) + turns * vec4(13, -19, 23, 0));
    float shafts = max(fan.x + 0.7 * fan.y + 0.4 * fan.z + 0.6, 0.0) * max(screen.y - 0.45 * screen.x + 0.1, 0.0);

    vec3 lit = bed.rgb * (1.0 - vec3(0.62, 0.5, 0.36) * shadow * (0.45 + 0.55 * bed.a));
    lit += net * (1.0 - shadow) * (bed.a + 0.04) * (vec3(0.3, 0.36, 0.24) + 0.45 * bed.rgb);
    lit += shafts * vec3(0.03, 0.052, 0.05);
    vec2 off = screen - 0.5;
    lit *= 1.05 - 0.5 * dot(off, off);
    lit *= 1.0 - dusk * vec3(0.95, 0.92, 0.76);
    color = vec4(mix(lit, vec3(0.42, 0.6, 0.76) + 0.45 * lit.g, frost * (0.14 + 1.1 * dot(off, off))), 1.0);
}
