#version 330

uniform WindowBlock {
    mat4 projection;
    mat4 view;
} window;

uniform sampler2D table;  // see Atlas.table
uniform float time;
uniform vec2 viewport;
uniform bool upright;

const float VERTICAL = 1e-4;

// OpenGL 3.3 promises only 16 inputs, gl_VertexID among them. So the scales come with their flips,
// and the fraction of in_look is how far out of step the animation is.
in float in_x, in_y, in_angle, in_scale_x, in_scale_y, in_forward;
in float in_red, in_green, in_blue, in_alpha, in_visible;
in float in_look, in_frame, in_flash, in_travel;

out vec2 uv;
flat out vec4 tint;
flat out float level;

void main() {
    vec4 look = texelFetch(table, ivec2(0, int(in_look)), 0);
    float count = look.y;
    float played = time * look.z + in_travel * look.w;
    if (look.z + look.w > 0.0) played += fract(in_look) * count;
    int frame = int(min(mod(floor(in_frame + played), count), count - 1.0));
    vec4 corner = texelFetch(table, ivec2(gl_VertexID, int(look.x) + frame), 0);

    vec2 p = corner.xy * vec2(in_scale_x, in_scale_y);
    float turn = radians(mod(in_angle, 360.0)), c = cos(turn), s = sin(turn);
    if (upright) {  // mirror it in the line along which it points, if that is now to the other side
        float forward = radians(mod(in_forward, 360.0));
        vec2 along = normalize(vec2(in_scale_x * cos(forward), -in_scale_y * sin(forward)));
        float side = along.x < -VERTICAL ? -1.0 : 1.0;
        if (side * (c * along.x + s * along.y) < -VERTICAL) p = 2.0 * dot(p, along) * along - p;
    }
    vec2 at = vec2(in_x + c * p.x + s * p.y, in_y + c * p.y - s * p.x);
    bool shown = !isnan(in_x) && in_visible > 0.5 && in_alpha > 0.0;
    gl_Position = shown ? window.projection * (window.view * vec4(at, 0.0, 1.0)) : vec4(2.0, 2.0, 2.0, 1.0);

    // The mipmap is chosen here, once, which is cheaper than at every pixel. It errs on the sharp side.
    float zoom = length((window.projection * window.view[0]).xy * viewport) / 2.0;
    float texel = texelFetch(table, ivec2(1, int(in_look)), 0).x * zoom * max(abs(in_scale_x), abs(in_scale_y));
    level = max(floor(0.2 - log2(texel + 1e-6)), 0.0);

    uv = corner.zw;
    vec3 color = vec3(in_red, in_green, in_blue) / 255.0 + 4.0 * in_flash;
    tint = vec4(color, 1.0) * min(in_alpha / 255.0, 1.0);
}
