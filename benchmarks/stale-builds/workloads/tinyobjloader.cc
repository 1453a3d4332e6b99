// Reads a made-up mesh and its materials with tinyobjloader, which cuts its faces into triangles. usage: tinyobjloader ROUNDS
#include <cstdio>
#include <cstdlib>
#include <string>

#include "tiny_obj_loader.h"

int main(int, char** argv) {
  const double corners[][2] = {{0, 0}, {2, 0}, {3, 1.5}, {1, 3}, {-1, 1.5}};
  std::string mesh = "mtllib paints\n", materials;
  for (int i = 0; i < 4; ++i) materials += "newmtl paint" + std::to_string(i) + "\nKd 0.5 0.25 1\nNs 10\nmap_Kd -s 2 2 1 wood.png\n";
  for (int i = 0; i < 60; ++i) {
    if (i % 10 == 0) mesh += "# a part\ng part" + std::to_string(i) + "\nusemtl paint" + std::to_string(i % 4) + "\ns 1\n";
    std::string face = "vn 0 0 1\nf";
    for (int sides = 3 + i % 3, k = 0; k < sides; ++k) {
      mesh += "v " + std::to_string(corners[k][0] + i) + " " + std::to_string(corners[k][1]) + " 1e-2\nvt 0.5 0.25\n";
      face += " " + std::to_string(k - sides) + (i % 2 ? "/-1/-1" : "//-1");
    }
    mesh += face + "\n";
  }
  std::size_t sum = 0;
  for (long round = std::atol(argv[1]); round > 0; --round) {
    tinyobj::ObjReader reader;
    if (!reader.ParseFromString(mesh, materials)) return 1;
    for (const tinyobj::shape_t& shape : reader.GetShapes()) sum += shape.mesh.indices.size();
  }
  std::printf("%zu\n", sum);
}
