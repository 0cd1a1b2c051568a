package com.codingame.gameengine.core;

import java.io.*;
import java.nio.file.*;
import java.util.*;

/**
 * A small game that speaks the SDK's messages. In each of three turns a player is told a number and scores what it
 * answers, times the league. The file "vice" makes it misbehave.
 */
public class RefereeMain {
    static int gamesPlayed = 0;
    static final List<byte[]> leaked = new ArrayList<>();

    public static void start(InputStream input, PrintStream out) throws IOException {
        String vice = Files.exists(Paths.get("vice")) ? Files.readAllLines(Paths.get("vice")).get(0) : "";
        gamesPlayed++;
        if (vice.equals("solo") && !"solo".equals(System.getProperty("game.mode"))) throw new NullPointerException();
        if (vice.equals("two leagues") && Integer.getInteger("league.level") > 2) throw new NullPointerException();
        if (vice.equals("dies") && gamesPlayed == 4) Runtime.getRuntime().halt(9);
        if (vice.equals("leaks")) for (int part = 0; part < 280; part++) leaked.add(new byte[1 << 20]);
        Scanner in = new Scanner(input);
        in.nextLine();
        int[] scores = new int[Integer.parseInt(in.nextLine())];
        long seed = Long.parseLong(in.nextLine().substring("seed=".length()));
        if (vice.equals("throws") && seed == 13) throw new IllegalStateException("unlucky");
        long told = seed % 100 + (vice.equals("static") ? gamesPlayed - 1 : vice.equals("random") ? System.nanoTime() : 0);
        for (int move = 0; move < 3 * scores.length; move++) {
            int seat = move % scores.length;
            if (!in.nextLine().startsWith("[[GET_GAME_INFO]")) throw new IllegalStateException("out of step");
            System.out.println("[[SCORES] 0]");  // a log, which only looks like a message
            if (move == 0) send(out, "MONITORING");
            send(out, "VIEW", "[[FAIL] 0]", "{}");
            send(out, "NEXT_PLAYER_INPUT", "" + told);
            send(out, "NEXT_PLAYER_INFO", "" + seat, "1", "20000");
            if (in.nextLine().startsWith("[[SET_PLAYER_TIMEOUT]")) continue;
            Long.parseLong(in.nextLine());
            String answer = in.nextLine();
            if (!answer.matches("-?\\d+")) {
                send(out, "SUMMARY", "$" + seat + " sent an invalid action: " + answer);
                scores[seat] = -1;
                break;
            }
            scores[seat] += Integer.getInteger("league.level") * Integer.parseInt(answer);
        }
        String[] lines = new String[scores.length];
        for (int seat = 0; seat < scores.length; seat++) lines[seat] = seat + " " + scores[seat];
        send(out, "SCORES", lines);
        in.close();
    }

    static void send(PrintStream out, String name, String... lines) {
        out.println("[[" + name + "] " + lines.length + "]");
        for (String line : lines) out.println(line);
    }
}
