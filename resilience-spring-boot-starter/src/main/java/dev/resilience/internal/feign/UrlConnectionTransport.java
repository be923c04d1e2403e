package dev.resilience.internal.feign;

import dev.resilience.internal.httpclient.AdaptedRequest;
import dev.resilience.internal.support.PrivateField;
import feign.Client;
import feign.Request;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URL;
import java.util.function.Consumer;
import java.util.function.Predicate;
import javax.net.ssl.HostnameVerifier;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;

/** Feign's default client. Each request gets a copy of it, which exposes its {@code HttpURLConnection}. */
@SuppressWarnings("deprecation") // The successor of Client.Default is not in the Feign that goes with Boot 3.5.
final class UrlConnectionTransport extends Transport {
    private static final PrivateField<SSLSocketFactory> SOCKETS = field("sslContextFactory", SSLSocketFactory.class);
    private static final PrivateField<HostnameVerifier> VERIFIER = field("hostnameVerifier", HostnameVerifier.class);
    private static final PrivateField<Boolean> UNBUFFERED = field("disableRequestBuffering", Boolean.class);

    private final @Nullable SSLSocketFactory sockets;
    private final @Nullable HostnameVerifier verifier;
    private final boolean unbuffered;

    private UrlConnectionTransport(Client client, boolean unbuffered) {
        super(client);
        this.sockets = SOCKETS.read(client);
        this.verifier = VERIFIER.read(client);
        this.unbuffered = unbuffered;
    }

    private static <T> PrivateField<T> field(String name, Class<T> type) {
        return PrivateField.optional(
                "feign.Client$Default",
                name,
                type,
                "Feign's default client does not send our headers, and may overrun its deadline");
    }

    /** Any other client gets the transport for an unknown library. */
    static Transport around(Client client) {
        Boolean unbuffered = UNBUFFERED.read(client);
        return unbuffered != null && SOCKETS.exists() && VERIFIER.exists()
                ? new UrlConnectionTransport(client, unbuffered)
                : new Transport(client);
    }

    @Override
    Client stoppable(Consumer<Runnable> onStoppable) {
        if (!client.getClass().getPackageName().equals("feign")) {
            return client; // A copy of the application's own subclass would lose what that adds.
        }
        return new Client.Default(sockets, verifier, unbuffered) {
            @Override
            public HttpURLConnection getConnection(URL url) throws IOException {
                HttpURLConnection connection = client instanceof Client.Proxied proxied
                        ? proxied.getConnection(url)
                        : super.getConnection(url);
                onStoppable.accept(connection::disconnect);
                return connection;
            }
        };
    }

    /** No other thread can stop it while it connects or reads a body. */
    @Override
    Request.Options limitWaits(Request.Options options, int millis) {
        return options(
                AdaptedRequest.shorter(options.connectTimeoutMillis(), millis),
                AdaptedRequest.shorter(options.readTimeoutMillis(), millis),
                options.isFollowRedirects());
    }

    @Override
    Predicate<URI> redirectsFollowed(URI from) {
        return location -> from.getScheme().equalsIgnoreCase(location.getScheme());
    }
}
