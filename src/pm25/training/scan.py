"""The LSTM recurrence with a hand-written backward pass, for what `nn.LSTM` cannot do.

That is many independent copies in one pass, and TS-LSTM's factors on the input and forget gates. Tensors here are
(time, copy, feature, sample), so that each gate is one contiguous block and each step one batched product.
"""

from typing import Any

import torch
from torch import Tensor

aten = torch.ops.aten


def tanh(x: Tensor) -> Tensor:
    """tanh through the sigmoid, which torch computes several times faster on some processors."""
    return 2 * torch.sigmoid(2 * x) - 1


class Scan(torch.autograd.Function):
    """`weight` is (copy, 4 x hidden, hidden + inputs + 1), with the gates in torch's order and the bias last.

    `factors` is None or (time, copy, 2, 1, sample), and multiplies the input gate and the forget gate.
    """

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, factors: Tensor | None) -> Tensor:
        steps, copies, _, samples = inputs.shape
        size = weight.shape[1] // 4
        joined = inputs.new_empty(steps + 1, copies, weight.shape[2], samples)
        joined[0, :, :size], joined[:steps, :, size:-1], joined[:, :, -1] = 0, inputs, 1
        gates = inputs.new_empty(steps, copies, 4, size, samples)
        cells = inputs.new_empty(steps + 1, copies, size, samples)
        cells[0] = 0
        squashed, states = torch.empty_like(cells[1:]), joined[1:, :, :size]
        doubled = weight.clone()
        doubled[:, 2 * size : 3 * size] *= 2
        minus_one = inputs.new_tensor(-1.0)
        scales = [None] * steps if factors is None else factors
        rows = zip(
            joined, gates.flatten(2, 3), *gates.unbind(2), cells, cells[1:], squashed, states, scales, strict=False
        )
        for given, gate, admit, keep, candidate, show, before, cell, squash, state, scale in rows:
            torch.bmm(doubled, given, out=gate).sigmoid_()
            torch.add(minus_one, candidate, alpha=2, out=candidate)
            if scale is not None:
                admit, keep = admit * scale[:, 0], keep * scale[:, 1]
            torch.mul(keep, before, out=cell).addcmul_(admit, candidate)
            torch.add(cell, cell, out=squash).sigmoid_()
            torch.add(minus_one, squash, alpha=2, out=squash)
            torch.mul(show, squash, out=state)
        ctx.save_for_backward(weight, factors, joined, gates, cells, squashed)
        return states

    @staticmethod
    def backward(ctx: Any, from_states: Tensor) -> tuple[Tensor | None, Tensor, Tensor | None]:
        weight, factors, joined, gates, cells, squashed = ctx.saved_tensors
        steps, copies, _, size, samples = gates.shape
        to_inputs = gates.new_empty(steps, copies, weight.shape[2] - size - 1, samples)
        back = weight[:, :, : -1 if ctx.needs_input_grad[0] else size].mT.contiguous()
        to_weight = torch.zeros_like(weight, memory_format=torch.contiguous_format)
        to_factors = None if factors is None else torch.empty_like(factors)
        to_gates, to_cell = torch.empty_like(gates[0]), torch.zeros_like(cells[0])
        to_admit, to_keep, to_candidate, to_show = to_gates.unbind(1)
        to_pair, to_all, to_state = to_gates[:, :2], to_gates.flatten(1, 2), torch.zeros_like(to_cell)
        rows = zip(
            range(steps), from_states, joined.mT, gates[:, :, :2], *gates.unbind(2), cells, squashed, strict=False
        )
        for step, from_state, given, pair, admit, keep, candidate, show, before, squash in reversed(list(rows)):
            to_state += from_state
            aten.sigmoid_backward.grad_input(to_state * squash, show, grad_input=to_show)
            to_cell += aten.tanh_backward(to_state * show, squash)
            torch.mul(to_cell, candidate, out=to_admit)
            torch.mul(to_cell, before, out=to_keep)
            if to_factors is not None:
                torch.sum(to_pair * pair, 2, keepdim=True, out=to_factors[step])
                to_pair *= factors[step]
                admit, keep = (pair * factors[step]).unbind(1)
            aten.sigmoid_backward.grad_input(to_pair, pair, grad_input=to_pair)
            aten.tanh_backward.grad_input(to_cell * admit, candidate, grad_input=to_candidate)
            to_cell *= keep
            to_weight.baddbmm_(to_all, given)
            to_state = torch.bmm(back, to_all)
            if ctx.needs_input_grad[0]:
                to_state, to_inputs[step] = to_state[:, :size], to_state[:, size:]
        return to_inputs if ctx.needs_input_grad[0] else None, to_weight, to_factors
