"""The tree of followers and leaders."""

from shoal.kernels.hierarchy.records import Follower, Leader, Node
from shoal.kernels.jit.checks import check
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import push
from shoal.kernels.jit.structs import at
from shoal.kernels.storage.records import CHUNK_BITS, FOLLOWS, LEADS, NO_ROW, NODE
from shoal.kernels.world import Cursor


@inline
def node_of(c: Cursor, row: int) -> Node:
    """A row's slots. The word NODE must exist."""
    return at(Node, c.store.words[NODE].values, 8 * row)


@inline
def follower_of(c: Cursor, row: int) -> Follower:
    """A row's record as a follower; null if it follows nobody."""
    if c.store.flags[row] & FOLLOWS:
        return c.state.hierarchy.followers[node_of(c, row).follower]
    return at(Follower, 0, 0)


@inline
def leader_above(c: Cursor, row: int) -> int:
    """The slot of a row's leader; 0 if it has none."""
    follower = follower_of(c, row)
    return follower.leader if follower else 0


@inline
def leader_in(c: Cursor, slot: int) -> Leader:
    return c.state.hierarchy.leaders[slot]


@inline
def push_chain(c: Cursor, slot: int) -> None:
    """Put a leader on the cursor's chain, to be worked through after those above it."""
    index = push(c.hierarchy.chain)
    c.hierarchy.chain[index] = slot


@inline
def pop_chain(c: Cursor) -> int:
    chain = c.hierarchy.chain
    slot = chain[chain.count - 1]
    chain.count -= 1
    return slot


@inline
def _forget_pose(leader: Leader) -> None:
    leader.pose_version = leader.link_version = leader.depth_version = -1


@kernel
def make_leader(c: Cursor, row: int) -> int:
    """A row's slot as a leader. It is given one if it has none, and must then be given a follower."""
    tree, node = c.state.hierarchy, node_of(c, row)
    if not node.leader:
        while not tree.free_leader:
            tree.free_leader = push(tree.leaders)
            tree.leaders[tree.free_leader].row = NO_ROW
        leader, node.leader = tree.leaders[tree.free_leader], tree.free_leader
        tree.free_leader, leader.row = leader.next_free, row
        c.store.flags[row] |= LEADS
        _forget_pose(leader)
    return node.leader


@kernel
def add_follower(c: Cursor, row: int, slot: int, inherits: int) -> Follower:
    """Enter a row that follows nobody among the followers of the leader in a slot.

    If the row has followers itself, the caller must change the hierarchy's version.
    """
    tree, node, leader = c.state.hierarchy, node_of(c, row), leader_in(c, slot)
    check(not node.follower, "an entity has one leader at most")
    while not tree.free_follower:
        tree.free_follower = push(tree.followers)
    follower, node.follower = tree.followers[tree.free_follower], tree.free_follower
    tree.free_follower = follower.next
    follower.row, follower.leader, follower.inherits = row, slot, inherits
    follower.next, follower.previous, leader.first_follower = leader.first_follower, 0, node.follower
    if follower.next:
        tree.followers[follower.next].previous = node.follower
    c.store.flags[row] |= FOLLOWS
    c.state.chunks[row >> CHUNK_BITS].followers += 1
    tree.follower_count += 1
    tree.shape_version += 1
    tree.stale = 1
    if node.leader:
        _forget_pose(leader_in(c, node.leader))
    return follower


@kernel
def copy_follower(c: Cursor, row: int, slot: int, model: Follower) -> None:
    """`add_follower`, to ride as another does. That may be in any world."""
    sin, cos, angle, x, y = model.rest_sin, model.rest_cos, model.rest_angle, model.rest_scale_x, model.rest_scale_y
    follower = add_follower(c, row, slot, model.inherits)
    follower.rest_sin, follower.rest_cos, follower.rest_angle = sin, cos, angle
    follower.rest_scale_x, follower.rest_scale_y = x, y


@kernel
def drop_follower(c: Cursor, row: int) -> None:
    """Take a follower out of the tree, and its leader too if it has no other."""
    tree, node = c.state.hierarchy, node_of(c, row)
    follower = tree.followers[node.follower]
    slot, leader = follower.leader, leader_in(c, follower.leader)
    if follower.next:
        tree.followers[follower.next].previous = follower.previous
    if follower.previous:
        tree.followers[follower.previous].next = follower.next
    else:
        leader.first_follower = follower.next
    follower.row, follower.next, tree.free_follower, node.follower = NO_ROW, tree.free_follower, node.follower, 0
    c.store.flags[row] &= ~FOLLOWS
    c.state.chunks[row >> CHUNK_BITS].followers -= 1
    tree.follower_count -= 1
    if not leader.first_follower:
        c.store.flags[leader.row] &= ~LEADS
        node_of(c, leader.row).leader = 0
        leader.row, leader.next_free, tree.free_leader = NO_ROW, tree.free_leader, slot
    tree.shape_version += 1


@kernel
def depth_of(c: Cursor, row: int) -> int:
    """How many leaders are above a row."""
    version, slot, depth = c.state.hierarchy.shape_version, leader_above(c, row), 0
    while slot and leader_in(c, slot).depth_version != version:
        push_chain(c, slot)
        slot = leader_above(c, leader_in(c, slot).row)
    if slot:
        depth = leader_in(c, slot).depth + 1
    while c.hierarchy.chain.count:
        leader = leader_in(c, pop_chain(c))
        leader.depth, leader.depth_version = depth, version
        depth += 1
    return depth
