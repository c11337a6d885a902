#include "solvers/finding/assignment.hpp"
#include "solvers/finding/seeding.hpp"

namespace fitline::FITLINE_ISA {

template <int D>
void find_in_cloud(const FindOptions& options, Cloud<D> cloud, Team& team, LineTaker<D>& taker) {
  Scene<D> scene(options, std::move(cloud), team);
  std::vector<Track<D>> tracks = Seeding<D>(scene, options).find();
  tracks = Assignment<D>(scene, options, std::move(tracks)).settle();
  std::vector<std::uint32_t> members;
  for (const Track<D>& track : tracks) {
    members.clear();
    for (const Member& member : track.members) members.push_back(member.index);
    std::ranges::sort(members, {}, [&](std::uint32_t index) { return scene.cloud().place[index]; });
    taker.take(scene.cloud(), track.line, members);
  }
}

template void find_in_cloud(const FindOptions&, Cloud<2>, Team&, LineTaker<2>&);
template void find_in_cloud(const FindOptions&, Cloud<3>, Team&, LineTaker<3>&);

}  // namespace fitline::FITLINE_ISA
