package dev.resilience.internal.http.server;

import dev.resilience.internal.support.HeaderNames;
import dev.resilience.internal.support.PrivateField;
import jakarta.servlet.ServletException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.catalina.Container;
import org.apache.catalina.Lifecycle;
import org.apache.catalina.Pipeline;
import org.apache.catalina.Valve;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.valves.RemoteIpValve;
import org.apache.catalina.valves.ValveBase;
import org.jspecify.annotations.Nullable;

/** Records a request's peer and forwarded header on Tomcat, before {@link RemoteIpValve} overwrites both. */
final class OriginValve extends ValveBase {
    private final PrivateField<Valve> firstValve = PrivateField.optional(
            "org.apache.catalina.core.StandardPipeline",
            "first",
            Valve.class,
            "a client with a private address can choose its address, and pose as a trusted peer, unless Tomcat ignores"
                    + " forwarded headers");

    /** It does not change after the server has started. */
    private String header;

    OriginValve(String header) {
        super(true);
        this.header = header;
    }

    @Override
    public void setContainer(@Nullable Container engine) {
        super.setContainer(engine);
        if (engine != null) {
            engine.addLifecycleListener(event -> {
                if (event.getType().equals(Lifecycle.BEFORE_INIT_EVENT)) {
                    moveToFront(engine.getPipeline());
                }
            });
        }
    }

    /** Boot 4.2 adds its RemoteIpValve before any other. A pipeline can only append, and destroys what it removes. */
    private void moveToFront(Pipeline pipeline) {
        Valve first = pipeline.getFirst();
        for (Valve valve : pipeline.getValves()) {
            // If Tomcat is configured for another header, such as X-Real-IP, the proxy writes that one.
            if (valve instanceof RemoteIpValve remote
                    && !remote.getRemoteIpHeader().equalsIgnoreCase(HeaderNames.FORWARDED_FOR)) {
                header = remote.getRemoteIpHeader();
            }
            if (equals(valve.getNext()) && firstValve.exists()) {
                valve.setNext(getNext());
                setNext(first);
                firstValve.write(pipeline, this);
            }
        }
    }

    /** Whether a RemoteIpValve that treats every private address as a proxy gets a request before this valve does. */
    static boolean isBypassedIn(Container context) {
        Deque<Container> outermostFirst = new ArrayDeque<>();
        Stream.iterate(context, Objects::nonNull, Container::getParent).forEach(outermostFirst::push);
        String anyPrivate = new RemoteIpValve().getInternalProxies();
        return outermostFirst.stream()
                .flatMap(container -> Stream.of(container.getPipeline().getValves()))
                .takeWhile(valve -> !(valve instanceof OriginValve))
                .anyMatch(valve ->
                        valve instanceof RemoteIpValve remote && anyPrivate.equals(remote.getInternalProxies()));
    }

    @Override
    public void invoke(Request request, Response response) throws IOException, ServletException {
        request.setAttribute(Origins.ATTRIBUTE, Origins.Servlets.asShown(request, header));
        getNext().invoke(request, response);
    }
}
