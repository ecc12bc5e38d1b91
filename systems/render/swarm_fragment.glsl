#version 330

uniform sampler2D atlas;

in vec2 uv;
flat in vec4 tint;
flat in float level;

out vec4 color;

void main() {
    color = textureLod(atlas, uv, level) * tint;
}
