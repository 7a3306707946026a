"""Recurrences with hand-written backward passes: a step at a time, autograd's bookkeeping costs more than the sums.

The LSTM is here for what torch's fused kernel cannot do: many independent copies in one pass, and TS-LSTM's factors on
its gates. It and the GRU work on (time, copy, feature, sample), so that each gate is one block and each step one
batched product, and return the states of the last `returned` steps. They take tanh(x) as 2 sigmoid(2x) - 1, which torch
computes several times faster on some processors. The loops run in inference mode, where views cost less.
"""

from itertools import zip_longest
from typing import Any

import torch
from torch import Tensor

# The incoming gradient times the function's slope, from its output, in one kernel.
sigmoid_slope, tanh_slope = torch.ops.aten.sigmoid_backward.grad_input, torch.ops.aten.tanh_backward.grad_input


def _joined(inputs: Tensor, size: int) -> Tensor:
    """For each step and one more: room for the state before it, then its inputs, then a 1 for the bias."""
    steps, copies, features, samples = inputs.shape
    joined = inputs.new_empty(steps + 1, copies, size + features + 1, samples)
    joined[0, :, :size], joined[:steps, :, size:-1], joined[:, :, -1] = 0, inputs, 1
    return joined


def _in_order(latest_first: list[Tensor]) -> Tensor | None:
    return torch.stack(latest_first[::-1]) if latest_first else None


class LSTMScan(torch.autograd.Function):
    """`weight` is (copy, 4 x hidden, hidden + inputs + 1), with the gates in torch's order and the bias last.

    `factors` is None or (time, copy, 2, 1, sample), and multiplies the input gate and the forget gate.
    """

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, factors: Tensor | None, returned: int) -> Tensor:
        steps, copies, _, samples = inputs.shape
        size, minus_one = weight.shape[1] // 4, inputs.new_tensor(-1.0)
        with torch.inference_mode():
            joined, doubled = _joined(inputs, size), weight.clone()
            doubled[:, 2 * size : 3 * size] *= 2  # so that one sigmoid serves the candidate too
            gates = inputs.new_empty(steps, copies, 4, size, samples)
            pairs = gates[:, :, :2]
            scaled, scales = (pairs, [None] * steps) if factors is None else (torch.empty_like(pairs), factors)
            parts = gates.flatten(2, 3), pairs, scales, scaled, *scaled.unbind(2), gates[:, :, 2], gates[:, :, 3]
            cell, ctx.steps = inputs.new_zeros(copies, size, samples), []
            for given, state, step in zip(joined, joined[1:, :, :size], zip(*parts, strict=True), strict=False):
                all_four, pair, scale, scaled_pair, admit, keep, candidate, show = step
                torch.bmm(doubled, given, out=all_four).sigmoid_()
                if scale is not None:
                    torch.mul(pair, scale, out=scaled_pair)
                candidate = torch.add(minus_one, candidate, alpha=2)
                before, cell = cell, (keep * cell).addcmul_(admit, candidate)
                squashed = (cell + cell).sigmoid_()
                torch.mul(show, torch.add(minus_one, squashed, alpha=2, out=squashed), out=state)
                ctx.steps.append((given, all_four, pair, scale, admit, keep, candidate, show, before, squashed))
        ctx.save_for_backward(weight)
        return joined[-returned:, :, :size].clone()

    @staticmethod
    def backward(ctx: Any, from_states: Tensor) -> tuple[Tensor | None, ...]:
        (weight,), (_, copies, size, samples) = ctx.saved_tensors, from_states.shape
        slopes = weight.new_tensor([1, 1, 4, 1]).repeat_interleave(size)  # tanh's is four times that of sigmoid(2x)
        with torch.inference_mode():
            back = weight[:, :, : -1 if ctx.needs_input_grad[0] else size].mT * slopes
            to_weight, to_gates = weight.new_zeros(weight.mT.shape), weight.new_empty(copies, 4, size, samples)
            to_admit, to_keep, to_candidate, to_show = to_gates.unbind(1)
            to_pair, to_all, to_all_t = to_gates[:, :2], to_gates.flatten(1, 2), to_gates.flatten(1, 2).mT
            to_state, to_cell, to_inputs, to_factors = torch.zeros_like(to_show), torch.zeros_like(to_show), [], []
            for from_state, step in zip_longest(from_states.unbind()[::-1], ctx.steps[::-1]):
                given, all_four, pair, scale, admit, keep, candidate, show, before, squashed = step
                if from_state is not None:
                    to_state += from_state
                torch.mul(to_state, squashed, out=to_show)
                to_cell.addcmul_(tanh_slope(to_state, squashed, grad_input=to_state), show)
                torch.mul(to_cell, candidate, out=to_admit)
                torch.mul(to_cell, before, out=to_keep)
                torch.mul(to_cell, admit, out=to_candidate)
                if scale is not None:
                    to_factors.append((to_pair * pair).sum(2, keepdim=True))
                    to_pair *= scale
                sigmoid_slope(to_all, all_four, grad_input=to_all)
                to_cell *= keep
                to_weight.baddbmm_(given, to_all_t)
                to_state = torch.bmm(back, to_all)
                if ctx.needs_input_grad[0]:
                    to_inputs.append(to_state[:, size:])
                    to_state = to_state[:, :size]
        return _in_order(to_inputs), (to_weight * slopes).mT, _in_order(to_factors), None


class GRUScan(torch.autograd.Function):
    """`read` is (copy, 3 x hidden, inputs + 1) and `recall` (copy, 3 x hidden, hidden + 1), each with its bias last."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, read: Tensor, recall: Tensor, returned: int) -> Tensor:
        size, minus_one, ctx.steps = recall.shape[2] - 1, inputs.new_tensor(-1.0), []
        with torch.inference_mode():
            givens, pasts = _joined(inputs, 0), _joined(inputs[:, :, :0], size)
            states = pasts[:, :, :size].unbind()
            for given, past, before, state in zip(givens, pasts, states, states[1:], strict=False):
                pair, candidate = torch.bmm(read, given).split(2 * size, 1)
                more, recalled = torch.bmm(recall, past).split(2 * size, 1)
                reset, update = pair.add_(more).sigmoid_().chunk(2, 1)
                candidate.addcmul_(reset, recalled).add_(candidate).sigmoid_()
                torch.lerp(torch.add(minus_one, candidate, alpha=2, out=candidate), before, update, out=state)
                ctx.steps.append((given, past, before, pair, reset, update, candidate, recalled))
        ctx.save_for_backward(read, recall)
        return pasts[-returned:, :, :size].clone()

    @staticmethod
    def backward(ctx: Any, from_states: Tensor) -> tuple[Tensor | None, ...]:
        (read, recall), (_, copies, size, samples) = ctx.saved_tensors, from_states.shape
        to_read, to_recall = read.new_zeros(read.mT.shape), recall.new_zeros(recall.mT.shape)
        with torch.inference_mode():
            read_back, recall_back = (weight[:, :, :-1].mT.contiguous() for weight in (read, recall))
            to_gates = read.new_empty(copies, 3 * size, samples)
            to_reset, to_update, to_candidate = to_gates.chunk(3, 1)
            to_pair, to_gates_t = to_gates[:, : 2 * size], to_gates.mT
            to_state, to_inputs = torch.zeros_like(to_reset), []
            for from_state, step in zip_longest(from_states.unbind()[::-1], ctx.steps[::-1]):
                given, past, before, pair, reset, update, candidate, recalled = step
                if from_state is not None:
                    to_state += from_state
                kept = to_state * update
                torch.sub(before, candidate, out=to_update).mul_(to_state)
                tanh_slope(to_state.sub_(kept), candidate, grad_input=to_candidate)
                torch.mul(to_candidate, recalled, out=to_reset)
                sigmoid_slope(to_pair, pair, grad_input=to_pair)
                to_read.baddbmm_(given, to_gates_t)
                if ctx.needs_input_grad[0]:
                    to_inputs.append(torch.bmm(read_back, to_gates))
                to_candidate *= reset
                to_recall.baddbmm_(past, to_gates_t)
                to_state = kept.baddbmm_(recall_back, to_gates)
        return _in_order(to_inputs), to_read.mT, to_recall.mT, None


class BalanceScan(torch.autograd.Function):
    """c[t+1] = Σ_k shares[t, k] · (averages[k] @ c[t]) + emitted[t], from c[0] = `start`, a (site, sample) constant.

    Returns c[1:], shaped like `emitted`. `averages` is (k, site, site).
    """

    @staticmethod
    def forward(ctx: Any, start: Tensor, shares: Tensor, averages: Tensor, emitted: Tensor) -> Tensor:
        path, seen, stacked = torch.cat([start[None], emitted]), shares.new_empty(shares.shape), averages.flatten(0, 1)
        with torch.inference_mode():
            levels = path.unbind()
            steps = zip(levels, levels[1:], shares, seen, seen.flatten(1, 2), strict=False)
            for level, after, share, one, rows in steps:
                torch.mm(stacked, level, out=rows)
                after += (share * one).sum(0)
        ctx.save_for_backward(path, seen, shares, averages)
        return path[1:].clone()

    @staticmethod
    def backward(ctx: Any, from_path: Tensor) -> tuple[Tensor | None, ...]:
        path, seen, shares, averages = ctx.saved_tensors
        to_path, to_seen = from_path.clone(memory_format=torch.contiguous_format), torch.empty_like(seen)
        with torch.inference_mode():
            back, to_levels = averages.flatten(0, 1).T, [torch.zeros_like(path[0]), *to_path]
            steps = zip(to_levels, to_levels[1:], shares, to_seen, to_seen.flatten(1, 2), strict=False)
            for to_level, to_after, share, to_one, to_rows in reversed(list(steps)):
                torch.mul(share, to_after, out=to_one)
                to_level.addmm_(back, to_rows)
        return None, seen * to_path[:, None], torch.einsum("tkis,tjs->kij", to_seen, path[:-1]), to_path
