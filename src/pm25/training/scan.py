"""The LSTM recurrence with a hand-written backward pass, for what `nn.LSTM` cannot do.

That is many independent copies in one pass, and TS-LSTM's factors on the input and forget gates. Tensors here are
(time, copy, feature, sample), so that each gate is one contiguous block and each step one batched product.
"""

from typing import Any

import torch
from torch import Tensor

# The incoming gradient times the function's slope, from its output, in one kernel.
sigmoid_slope, tanh_slope = torch.ops.aten.sigmoid_backward.grad_input, torch.ops.aten.tanh_backward.grad_input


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
        states, doubled, minus_one = joined[1:, :, :size], weight.clone(), inputs.new_tensor(-1.0)
        doubled[:, 2 * size : 3 * size] *= 2  # tanh(x) = 2 sigmoid(2x) - 1, so one sigmoid serves all four gates
        cell, ctx.steps = torch.zeros_like(states[0]), []
        for given, state, scale in zip(joined, states, [None] * steps if factors is None else factors, strict=False):
            gates = torch.bmm(doubled, given).sigmoid_().view(copies, 4, size, samples)
            pair, candidate, show = gates[:, :2], gates[:, 2], gates[:, 3]
            torch.add(minus_one, candidate, alpha=2, out=candidate)
            admit, keep = (pair if scale is None else pair * scale).unbind(1)
            before, cell = cell, (keep * cell).addcmul_(admit, candidate)
            squashed = (cell + cell).sigmoid_()
            torch.mul(show, torch.add(minus_one, squashed, alpha=2, out=squashed), out=state)
            ctx.steps.append((given, scale, pair, admit, keep, candidate, show, before, squashed))
        ctx.save_for_backward(weight)
        return states.clone()

    @staticmethod
    def backward(ctx: Any, from_states: Tensor) -> tuple[Tensor | None, Tensor, Tensor | None]:
        (weight,), (_, copies, size, samples) = ctx.saved_tensors, from_states.shape
        back = weight[:, :, : -1 if ctx.needs_input_grad[0] else size].mT.contiguous()
        to_weight, to_gates = weight.new_zeros(weight.mT.shape), weight.new_empty(copies, 4, size, samples)
        to_admit, to_keep, to_candidate, to_show = to_gates.unbind(1)
        to_pair, to_all, to_all_t = to_gates[:, :2], to_gates.flatten(1, 2), to_gates.flatten(1, 2).mT
        to_state, to_cell, to_inputs, to_factors = torch.zeros_like(to_show), torch.zeros_like(to_show), [], []
        for from_state, step in zip(reversed(from_states.unbind()), reversed(ctx.steps), strict=True):
            given, scale, pair, admit, keep, candidate, show, before, squashed = step
            to_state += from_state
            sigmoid_slope(to_state * squashed, show, grad_input=to_show)
            to_cell += tanh_slope(to_state.mul_(show), squashed, grad_input=to_state)
            torch.mul(to_cell, candidate, out=to_admit)
            torch.mul(to_cell, before, out=to_keep)
            if scale is not None:
                to_factors.append((to_pair * pair).sum(2, keepdim=True))
                to_pair *= scale
            sigmoid_slope(to_pair, pair, grad_input=to_pair)
            tanh_slope(to_cell * admit, candidate, grad_input=to_candidate)
            to_cell *= keep
            to_weight.baddbmm_(given, to_all_t)
            to_state = torch.bmm(back, to_all)
            if ctx.needs_input_grad[0]:
                to_inputs.append(to_state[:, size:])
                to_state = to_state[:, :size]
        inputs, factors = (torch.stack(parts[::-1]) if parts else None for parts in (to_inputs, to_factors))
        return inputs, to_weight.mT, factors
