"""Geometry Nodes written as Python expressions."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import bpy

COLUMN_WIDTH, ROW_HEIGHT = 260, 240


@dataclass(frozen=True)
class Value:
    """An output socket. Arithmetic on it adds nodes: vector maths if it is a vector, and else float maths."""

    socket: Any

    @property
    def graph(self) -> "Graph":
        return Graph(self.socket.id_data)

    def math(self, operation: str, *operands: Any) -> "Value":
        kind = "ShaderNodeVectorMath" if self.socket.type == "VECTOR" else "ShaderNodeMath"
        return self.graph.add(kind, self, *operands, operation=operation)

    def output(self, name: str) -> "Value":
        """Another output of the same node."""
        return Value(usable(self.socket.node.outputs, name))

    def xyz(self) -> tuple["Value", "Value", "Value"]:
        x = self.graph.add("ShaderNodeSeparateXYZ", self)
        return x, x.output("Y"), x.output("Z")

    def choose(self, if_true: "Value", if_false: "Value") -> "Value":
        """A switch between two vectors."""
        return self.graph.add("GeometryNodeSwitch", self, if_false, if_true, input_type="VECTOR")

    def __add__(self, other: Any) -> "Value":
        return self.math("ADD", other)

    def __sub__(self, other: Any) -> "Value":
        return self.math("SUBTRACT", other)

    def __mul__(self, other: Any) -> "Value":
        return self.math("MULTIPLY", other)

    def __truediv__(self, other: Any) -> "Value":
        return self.math("DIVIDE", other)

    def __lt__(self, other: Any) -> "Value":
        return self.math("LESS_THAN", other)

    def __gt__(self, other: Any) -> "Value":
        return self.math("GREATER_THAN", other)

    def __and__(self, other: "Value") -> "Value":
        return self.graph.add("FunctionNodeBooleanMath", self, other, operation="AND")

    def __or__(self, other: "Value") -> "Value":
        return self.graph.add("FunctionNodeBooleanMath", self, other, operation="OR")


def usable(sockets: Any, key: int | str) -> Any:
    """Blender 4 keeps hidden sockets for a node's other modes, and Blender 5 drops them. Only the live ones count."""
    live = [socket for socket in sockets if socket.enabled]
    return live[key] if isinstance(key, int) else next(socket for socket in live if socket.name == key)


@dataclass(frozen=True)
class Graph:
    tree: Any

    def add(self, kind: str, *inputs: Any, **named: Any) -> Value:
        """Adds a node and returns its first output. Capitalised keywords are inputs; the others are its settings."""
        node = self.tree.nodes.new(kind)
        for name, setting in named.items():
            if name.islower():
                setattr(node, name, setting)
        self.feed(node, *inputs, **{name: value for name, value in named.items() if not name.islower()})
        return Value(usable(node.outputs, 0))

    def feed(self, node: Any, *inputs: Any, **named: Any) -> None:
        for key, value in [*enumerate(inputs), *named.items()]:
            socket = usable(node.inputs, key)
            if isinstance(value, Value):
                self.tree.links.new(value.socket, socket)
            else:
                socket.default_value = value

    def zone(self, kind: str) -> tuple[Any, Any]:
        """The opening and closing nodes of a Repeat or ForeachGeometryElement zone."""
        opening, closing = (self.tree.nodes.new(f"GeometryNode{kind}{end}") for end in ("Input", "Output"))
        opening.pair_with_output(closing)
        return opening, closing

    def parameter(self, name: str, kind: str, **details: Any) -> Value:
        """An input of the modifier."""
        socket = self.tree.interface.new_socket(name, in_out="INPUT", socket_type=kind)
        for detail, value in details.items():
            setattr(socket, detail, value)
        return self.add("NodeGroupInput").output(name)

    def integer(self, operation: str, *operands: Any) -> Value:
        """Float maths would miscount the pixels of frames above 16 megapixels."""
        return self.add("FunctionNodeIntegerMath", *operands, operation=operation)

    def vector(self, x: Any, y: Any, z: Any = 0) -> Value:
        return self.add("ShaderNodeCombineXYZ", x, y, z)

    def position(self) -> Value:
        return self.add("GeometryNodeInputPosition")

    def attribute(self, name: str, data_type: str) -> Value:
        return self.add("GeometryNodeInputNamedAttribute", name, data_type=data_type)

    def joined(self, *geometries: Value) -> Value:
        result = self.add("GeometryNodeJoinGeometry")
        for geometry in geometries:
            self.feed(result.socket.node, geometry)
        return result

    def finish(self, geometry: Value) -> None:
        self.tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
        self.feed(self.tree.nodes.new("NodeGroupOutput"), geometry)
        self.lay_out()

    def lay_out(self) -> None:
        """Puts each node in the column after its last source, so that the tree reads from left to right."""
        links = [(link.from_node.name, link.to_node.name) for link in self.tree.links]
        columns = Counter[str]()
        while late := [(source, target) for source, target in links if columns[target] <= columns[source]]:
            for source, target in late:
                columns[target] = max(columns[target], columns[source] + 1)
        rows = Counter[int]()
        for node in self.tree.nodes:
            column = columns[node.name]
            node.location = column * COLUMN_WIDTH, -rows[column] * ROW_HEIGHT
            rows[column] += 1


def new_graph(name: str) -> Graph:
    tree: Any = bpy.data.node_groups.new(name, "GeometryNodeTree")
    tree.is_modifier = True
    return Graph(tree)
