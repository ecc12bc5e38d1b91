#version 330

uniform sampler2D picture;

in vec2 screen;

out vec4 color;

void main() {
    color = texture(picture, screen);
}
