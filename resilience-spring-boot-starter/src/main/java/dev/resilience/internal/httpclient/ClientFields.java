package dev.resilience.internal.httpclient;

import dev.resilience.internal.support.Libraries;
import dev.resilience.internal.support.PrivateField;
import java.net.HttpURLConnection;
import org.jspecify.annotations.Nullable;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.support.HttpRequestWrapper;
import org.springframework.web.client.RestClient;

/** Reads the parts of Spring's blocking HTTP clients and their requests that have no getter. */
final class ClientFields {
    private static final String WEB = "org.springframework.web.client.";
    private static final String HTTP = "org.springframework.http.client.";
    static final String APACHE_CLIENT = "org.apache.hc.client5.http.classic.HttpClient";

    private final PrivateField<ClientHttpRequestFactory> builderFactory =
            factoryField(WEB + "DefaultRestClientBuilder", "requestFactory", "a RestClient");
    private final PrivateField<ClientHttpRequestFactory> clientFactory = factoryField(
            WEB + "DefaultRestClient", "clientRequestFactory", "a RestClient with the default request factory");
    private final PrivateField<ClientHttpRequestFactory> templateFactory =
            factoryField(HTTP + "support.HttpAccessor", "requestFactory", "a RestTemplate");
    private final PrivateField<HttpURLConnection> connection = PrivateField.optional(
            HTTP + "SimpleClientHttpRequest",
            "connection",
            HttpURLConnection.class,
            "a request through HttpURLConnection is not stopped at its deadline");

    private final PrivateField<ClientHttpRequest> buffered = PrivateField.optional(
            HTTP + "BufferingClientHttpRequestWrapper",
            "request",
            ClientHttpRequest.class,
            "a buffering request factory inside a wrapper does not send our deadline and priority");

    /** Null without Apache's client, because Spring's class for it cannot be loaded then. */
    private final @Nullable PrivateField<Object> apacheRequest = Libraries.isPresent(APACHE_CLIENT)
            ? PrivateField.optional(
                    HTTP + "HttpComponentsClientHttpRequest",
                    "httpRequest",
                    Object.class,
                    "a request through Apache HttpClient is not stopped at its deadline")
            : null;

    private static PrivateField<ClientHttpRequestFactory> factoryField(String owner, String name, String client) {
        return PrivateField.optional(
                owner,
                name,
                ClientHttpRequestFactory.class,
                "the requests of " + client
                        + " ignore deadlines, and do not report their failures to circuit breakers");
    }

    /** Returns the request factory that a RestClient, its builder or a RestTemplate was given, without interceptors. */
    @Nullable
    ClientHttpRequestFactory factoryOf(Object owner) {
        if (owner instanceof RestClient.Builder) {
            return builderFactory.read(owner);
        }
        return owner instanceof RestClient ? clientFactory.read(owner) : templateFactory.read(owner);
    }

    /** Returns the request inside any wrappers that expose it. */
    ClientHttpRequest unwrap(ClientHttpRequest request) {
        Object inner = request instanceof HttpRequestWrapper wrapper ? wrapper.getRequest() : buffered.read(request);
        return inner instanceof ClientHttpRequest wrapped ? unwrap(wrapped) : request;
    }

    /** Returns null for a request of another client library. */
    @Nullable
    HttpURLConnection connectionOf(ClientHttpRequest request) {
        return connection.read(unwrap(request));
    }

    /** Returns Apache's own request object, or null for a request of another client library. */
    @Nullable
    Object apacheRequestOf(ClientHttpRequest request) {
        return apacheRequest == null ? null : apacheRequest.read(unwrap(request));
    }
}
