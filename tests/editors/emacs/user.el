;;; Plays the user in a batch Emacs, by what dape shows in its buffers.  -*- lexical-binding: t -*-

(require 'dape)

(defun user-text (buffer)
  (if (get-buffer buffer) (with-current-buffer buffer (buffer-substring-no-properties (point-min) (point-max))) ""))

(defun user-text-in-mode (mode)
  (mapconcat #'user-text (match-buffers `(derived-mode . ,mode))))

(defun user-waits (what is-there)
  (let ((deadline (time-add nil 60)))
    (while (not (funcall is-there))
      (when (time-less-p deadline nil)
        (error "Waited for %s. At %S, dape shows:\n%s\n%s"
               what (user-place) (user-text-in-mode 'dape-info-parent-mode) (user-text "*dape-repl*")))
      (accept-process-output nil 0.02))))

(defun user-starts (line)
  "Answer the prompt of `dape' with LINE."
  (pcase-let ((`(,name ,options) (dape--config-from-string line)))
    (dape (dape--config-eval name options))))

(defun user-breaks (file line &optional condition)
  (find-file file)
  (goto-char (point-min))
  (forward-line (1- line))
  (if condition (dape-breakpoint-expression condition) (dape-breakpoint-toggle)))

(defun user-types (line)
  (with-current-buffer "*dape-repl*"
    (goto-char (point-max))
    (insert line)
    (comint-send-input)))

(defun user-place ()
  "The file and line that the arrow is on."
  (when-let* ((buffer (and dape--stack-position-overlay (overlay-buffer dape--stack-position-overlay))))
    (with-current-buffer buffer
      (format "%s:%d" (buffer-name) (line-number-at-pos (overlay-start dape--stack-position-overlay))))))

(defun user-sees (place name value)
  "Wait until the arrow is at PLACE, and the value of the variable NAME starts with VALUE."
  (user-waits (format "%s = %s at %s" name value place)
              (lambda ()
                (and (equal (user-place) place)
                     (string-match-p (format " %s +%s" (regexp-quote name) (regexp-quote value))
                                     (user-text-in-mode 'dape-info-scope-mode))))))

(defun user-is-told (text)
  (user-waits text (lambda () (string-search text (user-text "*dape-repl*")))))

(defun user-plays (scenario)
  ;; dape fills only the buffers that are on the screen.
  (set-frame-size nil 200 80)
  (funcall scenario)
  (call-interactively #'dape-quit)
  (user-waits "the end" (lambda () (not (dape--live-connections))))
  (princ "done"))
