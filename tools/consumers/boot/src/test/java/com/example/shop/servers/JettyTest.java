package com.example.shop.servers;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import org.eclipse.jetty.server.ProxyConnectionFactory;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.junit.jupiter.api.Test;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** What Jetty does otherwise than Tomcat. */
class JettyTest {
    @RestController
    static class Exports {
        @GetMapping("/export/stuck")
        void stuck(HttpServletResponse response) throws Exception {
            response.setContentType("text/csv;charset=UTF-16");
            response.getWriter().write("half");
            Thread.sleep(20_000);
        }

        @GetMapping("/export/german")
        void german(HttpServletResponse response) throws IOException {
            response.setLocale(Locale.GERMANY);
            response.getWriter().printf("%.1f", 1.5);
        }
    }

    @Test
    void underARulesTimeoutTheWriterKeepsItsLocaleAndA504ReplacesItsText() {
        try (App app = new App(
                "JettyServlet",
                "spring.main.sources=" + Exports.class.getName(),
                "resilience.http.rules.export.path=/export/**",
                "resilience.http.rules.export.timeout=1s")) {
            app.get("/open"); // A cold server could outlast the timeout.
            assertThat(app.get("/export/german").body()).isEqualTo("1,5");

            HttpResponse<String> reply = app.get("/export/stuck");
            assertThat(reply.statusCode()).isEqualTo(504);
            assertThat(reply.body()).startsWith("{").endsWith("}");

            HttpResponse<String> page = app.get("/export/stuck", "Accept", "text/html");
            assertThat(page.statusCode()).isEqualTo(504);
            assertThat(page.body()).startsWith("<html>").contains("Whitelabel");
        }
    }

    @Test
    void theProxyProtocolNamesTheClientOnlyIfItsSenderIsAProxy() throws Exception {
        assertThat(deniedClientThroughBalancer("127.0.0.1")).isEqualTo("HTTP/1.1 403");
        assertThat(deniedClientThroughBalancer("127.0.0.2")).isEqualTo("HTTP/1.1 200");
    }

    private static String deniedClientThroughBalancer(String proxies) throws Exception {
        try (App app = new App("JettyServlet", "resilience.http.deny=ip:192.0.2.1", "resilience.http.trusted-proxies=" + proxies)) {
            // Boot 3.5 and 4 keep these types in different packages.
            Server jetty = (Server) new DirectFieldAccessor(app.context).getPropertyValue("webServer.server");
            ServerConnector connector = new ServerConnector(jetty);
            connector.addFirstConnectionFactory(new ProxyConnectionFactory());
            connector.setHost("127.0.0.1");
            jetty.addConnector(connector);
            connector.start();
            try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), connector.getLocalPort())) {
                socket.setSoTimeout(30_000);
                String request = "PROXY TCP4 192.0.2.1 127.0.0.1 4711 80\r\nGET /open HTTP/1.1\r\nHost: localhost\r\n\r\n";
                socket.getOutputStream().write(request.getBytes(StandardCharsets.US_ASCII));
                return new String(socket.getInputStream().readNBytes(12), StandardCharsets.US_ASCII);
            } finally {
                connector.stop();
            }
        }
    }
}
