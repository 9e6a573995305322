"""A leaf kernel that reads its rule as data, so that a new rule can start without being compiled.

It goes through a `listing` of operations, and does each to a whole block at once. One such kernel serves all the rules
whose leaves have the same side and number of planes.
"""

from llvmlite import ir

from quadrat.hashlife.kernels import circuit
from quadrat.hashlife.kernels.frame import LONG, Value, splat
from quadrat.hashlife.kernels.listing import COMPILED, OPERATION_SIZE, OPERATIONS_RUN, PHASES, SHIFT_CODES, SLOTS
from quadrat.rules.circuit import SELECT, Shift


class Emitter(circuit.Emitter):
    def __init__(self, side: int) -> None:
        # A plane of the block is one long vector, which LLVM cuts into those that the processor has.
        super().__init__(side, vector_bits=(2 * side) ** 2)
        self._listing = self.builder.inttoptr(self.data, LONG.as_pointer())

    def interpreter(self, planes: int) -> ir.Module:
        builder = self.builder
        self._hand_over()
        slots = builder.alloca(self.vector, self._number(LONG(SLOTS)))
        slots.align = 64
        places = [builder.gep(slots, [LONG(plane)]) for plane in range(planes)]
        for plane, place in enumerate(places):
            self.store(self._read_block(plane)[0], place)
        with self.loop(self.parity, builder.add(self.parity, self.generations)) as generation:
            self._interpret_generation(generation, slots, places)
        for plane, place in enumerate(places):
            self._write_centre(plane, [self.load(place, self.vector)])
        return self.finish()

    def _hand_over(self) -> None:
        """Call the compiled kernel if there is one by now, since a stepper may still hold this one's address."""
        builder, function = self.builder, self.builder.function
        compiled = builder.load_atomic(builder.gep(self._listing, [LONG(COMPILED)]), "acquire", 8)
        with builder.if_then(builder.icmp_unsigned("!=", compiled, LONG(0))):
            builder.call(builder.inttoptr(compiled, function.type), function.args)
            builder.ret_void()

    def _interpret_generation(self, generation: Value, slots: Value, planes: list[Value]) -> None:
        builder = self.builder

        def signal(position: Value, offset: int) -> Value:
            return self.load(builder.gep(slots, [self._number(position, offset)]), self.vector)

        phase = builder.mul(builder.and_(generation, LONG(1)), LONG(2))
        start, count = self._number(phase, PHASES), self._number(phase, PHASES + 1)
        with self.loop(LONG(0), count) as index:
            operation = builder.add(start, builder.mul(index, LONG(OPERATION_SIZE)))
            result = builder.gep(slots, [builder.add(index, LONG(len(planes)))])
            self._operate(self._number(operation), [signal(operation, offset) for offset in (1, 2, 3)], result)
        end = builder.add(start, builder.mul(count, LONG(OPERATION_SIZE)))
        # An output may be another plane as it was, so all are read before any is written.
        outputs = [signal(end, plane) for plane in range(len(planes))]
        for output, place in zip(outputs, planes, strict=True):
            self.store(output, place)
        builder.atomic_rmw("add", builder.gep(self._listing, [LONG(OPERATIONS_RUN)]), count, "monotonic")

    def _operate(self, code: Value, inputs: list[Value], result: Value) -> None:
        builder = self.builder
        any_gate, done = builder.append_basic_block(), builder.append_basic_block()
        switch = builder.switch(code, any_gate)

        def finish_with(value: Value) -> None:
            self.store(value, result)
            builder.branch(done)

        def begin_case(number: int) -> None:
            builder.position_at_end(builder.append_basic_block())
            switch.add_case(LONG(number), builder.block)

        for offset, number in SHIFT_CODES.items():
            begin_case(number)
            finish_with(self._part(Shift(0, *offset), 0, inputs[:1]))
        # Most of a draft's gates are this one.
        begin_case(SELECT)
        finish_with(self._select(*inputs))
        builder.position_at_end(any_gate)
        finish_with(self._look_up(code, inputs))
        builder.position_at_end(done)

    def _look_up(self, table: Value, inputs: list[Value]) -> Value:
        """Return the output of any gate. Each input in turn picks half of the rows of its truth table."""
        builder = self.builder
        bits = [builder.trunc(builder.lshr(table, LONG(row)), ir.IntType(1)) for row in range(8)]
        rows = [self.broadcast(builder.sext(bit, self.vector.element), self.lanes) for bit in bits]
        for condition in reversed(inputs):
            rows = [self._select(condition, high, low) for low, high in zip(rows[::2], rows[1::2], strict=True)]
        return rows[0]

    def _select(self, condition: Value, chosen: Value, otherwise: Value) -> Value:
        builder = self.builder
        unset = builder.xor(condition, splat(self.vector, -1))
        return builder.or_(builder.and_(condition, chosen), builder.and_(unset, otherwise))

    def _number(self, position: Value, offset: int = 0) -> Value:
        return self.builder.load(self.builder.gep(self._listing, [self.builder.add(position, LONG(offset))]))
