package dev.resilience.internal.http.webflux;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.io.IOException;
import reactor.netty.channel.AbortedException;

/**
 * When a client resets its connection during an upload, Reactor Netty hands the body's reader a bare IOException, which
 * looks just like a failing dependency. This turns it into the exception that a normal close causes.
 */
final class UploadResets extends ChannelInboundHandlerAdapter {
    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable error) {
        context.fireExceptionCaught(error instanceof IOException ? new AbortedException(error) : error);
    }
}
