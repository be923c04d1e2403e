package dev.resilience.internal.failures;

import static dev.resilience.internal.failures.Verdicts.Verdict.FAILURE;
import static dev.resilience.internal.failures.Verdicts.Verdict.PASSED_ON;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Apps;
import dev.resilience.Server;
import dev.resilience.internal.failures.Verdicts.Guarded;
import dev.resilience.internal.failures.Verdicts.Verdict;
import io.grpc.Status;
import io.r2dbc.spi.R2dbcNonTransientResourceException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.net.SocketException;
import java.net.URI;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.catalina.connector.ClientAbortException;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ApplicationContext;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.ResourceAccessException;
import org.springframework.web.reactive.function.client.WebClientRequestException;
import reactor.netty.channel.AbortedException;

class ClientDisconnectsTest {
    @RestController
    static class Files {
        final Semaphore begun = new Semaphore(0);
        final BlockingQueue<Verdict> verdicts = new LinkedBlockingQueue<>();
        private final ApplicationContext context;

        Files(ApplicationContext context) {
            this.context = context;
        }

        @GetMapping("/download")
        void download(HttpServletResponse response) {
            begun.release();
            verdicts.add(Verdicts.of(context, () -> {
                for (int megabytes = 0; megabytes < 1000; megabytes++) {
                    response.getOutputStream().write(new byte[1 << 20]);
                }
                return "all of it";
            }));
        }

        @PostMapping("/upload")
        void upload(HttpServletRequest request) {
            begun.release();
            verdicts.add(Verdicts.of(context, () -> request.getInputStream().readAllBytes()));
        }
    }

    @Test
    void aClientThatDisconnectsDuringADownloadOrAnUploadIsNotAFailure() throws Exception {
        try (Server server = new Server(WebApplicationType.SERVLET, List.of(Files.class, Guarded.class))) {
            Files files = server.bean(Files.class);
            URI address = server.request("/").build().uri();
            for (String start : List.of(
                    "GET /download HTTP/1.1\r\nHost: shop\r\n\r\n",
                    "POST /upload HTTP/1.1\r\nHost: shop\r\nContent-Length: 1000\r\n\r\nthe start")) {
                try (Socket client = new Socket(address.getHost(), address.getPort())) {
                    client.getOutputStream().write(start.getBytes(US_ASCII));
                    assertThat(files.begun.tryAcquire(30, TimeUnit.SECONDS)).isTrue();
                }
                assertThat(files.verdicts.poll(30, TimeUnit.SECONDS)).as(start).isEqualTo(PASSED_ON);
            }
        }
    }

    @Test
    void aDisconnectIsRecognizedAsACauseAndOnOtherServers() {
        Apps.with(Guarded.class)
                .run(context -> assertThat(List.of(
                                new UncheckedIOException(new ClientAbortException("Broken pipe")),
                                new AbortedException("Connection has been closed"),
                                Status.CANCELLED.asRuntimeException()))
                        .allMatch(error -> Verdicts.ofThrowing(context, error) == PASSED_ON));
    }

    @Test
    void aDependencysBrokenConnectionIsStillAFailure() {
        Apps.with(Guarded.class)
                .run(context -> assertThat(List.of(
                                new IOException("Broken pipe"),
                                new SocketException("Connection reset by peer"),
                                new ResourceAccessException("I/O error", new SocketException("Broken pipe")),
                                new DataAccessResourceFailureException("lost", new SocketException("Connection reset")),
                                new DataAccessResourceFailureException("lost", new AbortedException("closed")),
                                new R2dbcNonTransientResourceException(new AbortedException("closed")),
                                new WebClientRequestException(
                                        new AbortedException("Connection has been closed"),
                                        HttpMethod.GET,
                                        URI.create("/stock"),
                                        new HttpHeaders())))
                        .allMatch(error -> Verdicts.ofThrowing(context, error) == FAILURE));
    }
}
