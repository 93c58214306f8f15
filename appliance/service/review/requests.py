"""Turns a clerk's requests into calls, and their results into replies."""

from appliance.protocol import messages
from appliance.protocol.messages import encode_body
from appliance.service.review.clerks import Clerk, Clerks
from appliance.service.review.queue import ReviewQueue


async def answer_clerk(
    clerks: Clerks,
    queue: ReviewQueue,
    clerk: Clerk,
    request: messages.ListHeld | messages.View | messages.Approve | messages.ClerkRequest,
) -> bytes:
    match request:
        case messages.ListHeld():
            return encode_body("held", held=queue.waiting(clerk.owner))
        case messages.ListQueue():
            return encode_body("queue", queue=clerks.list_queue(clerk, request.leave))
        case messages.View():
            return encode_body("view", view=clerks.view_page(clerk, request.ticket))
        case messages.GetPicture():
            picture = clerks.read_picture(clerk, request.ticket, request.page)
            return encode_body("picture", picture=picture)
    async with clerks.lock(request.ticket):
        match request:
            case messages.Approve():
                await clerks.approve_page(clerk, request)
                return encode_body("ok", op="approve")
            case messages.Take():
                taken = await clerks.take(clerk, request.ticket, request.force)
                return encode_body("document", document=taken)
            case messages.Rework():
                return encode_body("document", document=await clerks.read_again(clerk, request))
            case messages.SaveDraft():
                return encode_body("preview", preview=await clerks.save_draft(clerk, request))
            case messages.Decide():
                return encode_body("preview", preview=await clerks.decide(clerk, request))
