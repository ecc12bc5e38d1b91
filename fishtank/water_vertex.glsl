#version 330

uniform WindowBlock {
    mat4 projection;
    mat4 view;
} window;

uniform vec2 stage;

in vec2 in_vert;

out vec2 screen;  // 0 to 1 across the window
out vec2 place;   // 0 to 1 across the stage

void main() {
    gl_Position = vec4(in_vert, 0.0, 1.0);
    screen = in_vert * 0.5 + 0.5;
    place = (inverse(window.projection * window.view) * gl_Position).xy / stage;
}
