import java.io.*;
import java.lang.reflect.InvocationTargetException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;

/**
 * Plays one game after another over stdin and stdout. Its arguments are the game's class path.
 *
 * A game begins at the line "[[PLAY] 0]", or "[[PLAY_AFRESH] 0]" to load its classes anew, and ends with "[[OVER] 0]".
 * Between them the SDK's own messages pass through.
 */
public class Host {
    static final String MAIN = "com.codingame.gameengine.core.RefereeMain";
    static final String LIBRARIES = "(com\\.google|org\\.apache|org\\.aopalliance|javax|jakarta)\\..*";

    public static void main(String[] classPath) throws Exception {
        // What the referee says goes in one piece, when it begins to wait for an answer.
        OutputStream pipe = new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 1 << 16);
        PrintStream out = new PrintStream(pipe, false, "UTF-8");
        InputStream in = new BufferedInputStream(new FileInputStream(FileDescriptor.in) {
            @Override public int read(byte[] buffer, int offset, int length) throws IOException {
                out.flush();
                return super.read(buffer, offset, length);
            }
        });
        System.setOut(System.err);  // a referee's own prints and logs are no messages
        URL[] urls = new URL[classPath.length];
        for (int place = 0; place < urls.length; place++) urls[place] = new File(classPath[place]).toURI().toURL();

        ClassLoader libraries = new URLClassLoader(urls);
        URLClassLoader loader = null;
        for (String line; (line = readLine(in)) != null; ) {
            if (!line.startsWith("[[PLAY")) continue;  // the last game left it unread
            if (loader == null || line.startsWith("[[PLAY_AFRESH]")) {
                if (loader != null) loader.close();
                loader = gameLoader(urls, libraries);
                Thread.currentThread().setContextClassLoader(loader);
            }
            play(loader, in, out);
            out.println("[[OVER] 0]");
        }
    }

    /** The libraries are most of the classes, and hold no game's state, so they stay loaded and compiled. */
    static URLClassLoader gameLoader(URL[] urls, ClassLoader libraries) {
        return new URLClassLoader(urls) {
            @Override protected Class<?> findClass(String name) throws ClassNotFoundException {
                return name.matches(LIBRARIES) ? libraries.loadClass(name) : super.findClass(name);
            }
        };
    }

    static void play(ClassLoader loader, InputStream in, PrintStream out) throws Exception {
        InputStream neverClosed = new FilterInputStream(in) {
            @Override public void close() {}
        };
        try {
            loader.loadClass(MAIN).getMethod("start", InputStream.class, PrintStream.class).invoke(null, neverClosed, out);
        } catch (InvocationTargetException error) {
            out.flush();
            fail(error.getCause());
        } catch (ClassNotFoundException | LinkageError error) {
            fail(error);
        }
    }

    /** The cause goes last, because only the end of stderr is shown. */
    static void fail(Throwable error) {
        while (error.getCause() != null) error = error.getCause();
        StackTraceElement[] frames = error.getStackTrace();
        System.err.println(error + (frames.length > 0 ? " at " + frames[0] : ""));
        System.exit(1);
    }

    static String readLine(InputStream in) throws IOException {
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        for (int next; (next = in.read()) != '\n'; line.write(next)) if (next < 0) return null;
        return new String(line.toByteArray(), StandardCharsets.UTF_8);
    }
}
